import { sql } from 'kysely';
import { EXCERPTED, restore } from '../checkpoint/excerpts.ts';
import type { Db, DecisionRow, Json, KeptVariablesRow, TaskRow } from '../tables/index.ts';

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

export async function keepSignal(db: Db, run: string, name: string, payload: Json): Promise<void> {
  await db.insertInto('stepwell.signals').values({ run, name, payload }).execute();
}

/** The signals that are stored and that no step has read, by name. */
export async function countSignals(db: Db, run: string): Promise<{ name: string; count: number }[]> {
  const { rows } = await sql<{ name: string; count: number }>`
    select name, count(*) from stepwell.signals where run = ${run} group by name order by min(arrival)`.execute(db);
  return rows;
}

/** Uses up the oldest signal of this name that came before anything waited for it. */
export async function takeSignal(db: Db, run: string, name: string): Promise<Json | undefined> {
  const { rows } = await sql<{ payload: Json }>`
    delete from stepwell.signals where (run, name, arrival) = (
      select run, name, arrival from stepwell.signals where (run, name) = (${run}, ${name}) order by arrival limit 1
    ) returning payload`.execute(db);
  return rows[0]?.payload;
}

export type Wait = Pick<TaskRow, 'run' | 'id' | 'path' | 'item' | 'item_id' | 'wait'>;

/** Oldest first. */
export async function listWaits(db: Db, run: string, kind: 'signal' | 'approval', name?: string): Promise<Wait[]> {
  const waits = db
    .selectFrom('stepwell.tasks')
    .select(['run', 'id', 'path', 'item', 'item_id', 'wait'])
    .where('run', '=', run)
    .where('kind', '=', kind)
    .orderBy('id');
  return (name === undefined ? waits : waits.where('wait', '=', name).limit(1)).execute();
}

/** The top-level steps before which a run has kept its variables, oldest first. */
export function listKeptSteps(db: Db, run: string): Promise<Pick<KeptVariablesRow, 'entry' | 'path'>[]> {
  return db
    .selectFrom('stepwell.kept_variables')
    .select(['entry', 'path'])
    .where('run', '=', run)
    .orderBy('entry')
    .execute();
}

/** The variables that changed before each of those steps, up to this entry. */
export async function listKeptVariables(db: Db, run: string, upTo: number): Promise<Json[]> {
  const rows = await db
    .selectFrom('stepwell.kept_variables as stored')
    .select(['variables', 'excerpts', EXCERPTED.as('excerpted')])
    .where('run', '=', run)
    .where('entry', '<=', upTo)
    .orderBy('entry')
    .execute();
  return rows.map(({ variables, excerpts, excerpted }) => restore(variables, excerpts, excerpted));
}
