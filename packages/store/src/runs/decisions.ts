import type { Db, DecisionRow, Json } from '../tables/index.ts';

export type NewDecision = Omit<DecisionRow, 'at'>;

/** False where this decision has been recorded before, which makes asking for it again harmless. */
export async function recordDecision(db: Db, decision: NewDecision): Promise<boolean> {
  const inserted = db
    .insertInto('stepwell.decisions')
    .values(decision)
    .onConflict((conflict) => conflict.doNothing());
  return (await inserted.returning('id').execute()).length > 0;
}

export function findDecision(db: Db, run: string, id: string): Promise<DecisionRow | undefined> {
  return db.selectFrom('stepwell.decisions').selectAll().where('run', '=', run).where('id', '=', id).executeTakeFirst();
}

export async function setDecisionDetails(db: Db, run: string, id: string, details: Json): Promise<void> {
  await db.updateTable('stepwell.decisions').set({ details }).where('run', '=', run).where('id', '=', id).execute();
}

/** Newest first. */
export async function listDecisions(db: Db, run: string, limit: number, action?: string): Promise<DecisionRow[]> {
  const query = db
    .selectFrom('stepwell.decisions')
    .selectAll()
    .where('run', '=', run)
    .orderBy('at', 'desc')
    .limit(limit);
  return (action === undefined ? query : query.where('action', '=', action)).execute();
}
