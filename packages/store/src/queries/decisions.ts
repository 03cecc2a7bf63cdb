import { sql } from 'kysely';
import type { Db, DecisionRow, Json, TaskRow } from '../tables/index.ts';

/** False where this decision has been recorded before, which makes asking for it again harmless. */
export async function recordDecision(db: Db, decision: Omit<DecisionRow, 'at'>): Promise<boolean> {
  const inserted = db
    .insertInto('stepwell.decisions')
    .values(decision)
    .onConflict((conflict) => conflict.doNothing());
  return (await inserted.returning('id').execute()).length > 0;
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

export async function keepSignal(db: Db, run: string, name: string, payload: Json): Promise<void> {
  await db.insertInto('stepwell.signals').values({ run, name, payload }).execute();
}

/** Uses up the oldest signal of this name that came before anything waited for it. */
export async function takeSignal(db: Db, run: string, name: string): Promise<Json | undefined> {
  const { rows } = await sql<{ payload: Json }>`
    delete from stepwell.signals where (run, name, arrival) = (
      select run, name, arrival from stepwell.signals where (run, name) = (${run}, ${name}) order by arrival limit 1
    ) returning payload`.execute(db);
  return rows[0]?.payload;
}

export type Wait = Pick<TaskRow, 'run' | 'id' | 'path' | 'item' | 'wait'>;

/** Oldest first. */
export async function listWaits(db: Db, run: string, kind: 'signal' | 'approval', name?: string): Promise<Wait[]> {
  const waits = db
    .selectFrom('stepwell.tasks')
    .select(['run', 'id', 'path', 'item', 'wait'])
    .where('run', '=', run)
    .where('kind', '=', kind)
    .orderBy('id');
  return (name === undefined ? waits : waits.where('wait', '=', name).limit(1)).execute();
}

/** The variables that changed before each top-level step, oldest first. */
export async function listKeptVariables(db: Db, run: string): Promise<{ path: string; variables: Json }[]> {
  return db
    .selectFrom('stepwell.kept_variables')
    .select(['path', 'variables'])
    .where('run', '=', run)
    .orderBy('entry')
    .execute();
}
