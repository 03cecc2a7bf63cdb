import { sql } from 'kysely';
import type { Db, Json, RunLineRow, RunRow } from '../tables/index.ts';

/** A run, with its place in a line. */
export type LineRun = RunLineRow &
  Pick<RunRow, 'id' | 'root' | 'workflow' | 'definition' | 'is_cancelling' | 'finished_at'>;

/** A run that is being cancelled would never read a further signal. */
export const takesSignals = ({ finished_at, is_cancelling }: LineRun): boolean => !finished_at && !is_cancelling;

const RUN_COLUMNS = ['runs.id', 'root', 'workflow', 'definition', 'is_cancelling', 'finished_at'] as const;

function selectMembers(db: Db) {
  const members = db.selectFrom('stepwell.run_lines as lines').innerJoin('stepwell.runs as runs', 'key', 'lines.run');
  return members.selectAll('lines').select(RUN_COLUMNS);
}

/** Keeps others from adding a run to the line until the transaction ends. */
export async function lockLine(db: Db, line: string): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtext('stepwell.lines'), hashtext(${line}))`.execute(db);
}

/** The latest run of the line that this id names, or that its run is in. A run that is in none yet is the first of its own. */
export async function findLatestInLine(db: Db, id: string): Promise<LineRun | undefined> {
  const named = await db
    .selectFrom('stepwell.runs as runs')
    .leftJoin('stepwell.run_lines as lines', 'key', 'lines.run')
    .select([...RUN_COLUMNS, 'key as run', 'line'])
    .where('runs.id', '=', id)
    .executeTakeFirst();
  const line = named?.line ?? id;
  const latest = selectMembers(db).where('line', '=', line).orderBy('number', 'desc').limit(1);
  return (await latest.executeTakeFirst()) ?? (named && { ...named, line, number: 1, due_at: null });
}

export async function joinLine(db: Db, { run, line, number }: Omit<RunLineRow, 'due_at'>): Promise<void> {
  await db
    .insertInto('stepwell.run_lines')
    .values({ run, line, number })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** The run of the line for which the signal with this decision's id was accepted. */
export function findSignalInLine(
  db: Db,
  { line, workflow }: LineRun,
  decision: string,
): Promise<{ id: string; fingerprint: string | null } | undefined> {
  return db
    .selectFrom('stepwell.decisions as decisions')
    .innerJoin('stepwell.runs as runs', 'key', 'decisions.run')
    .leftJoin('stepwell.run_lines as lines', 'key', 'lines.run')
    .select(['runs.id', 'fingerprint'])
    .where('decisions.id', '=', decision)
    .where('workflow', '=', workflow)
    .where('action', '=', sql.lit('signal'))
    .where(sql`coalesce(line, runs.id)`, '=', line)
    .executeTakeFirst();
}

/** The runs whose unread signals are to be handed on now. */
export function listDueHandOvers(db: Db, limit: number): Promise<LineRun[]> {
  return selectMembers(db).where('due_at', '<=', sql<Date>`now()`).orderBy('due_at').limit(limit).execute();
}

export async function putOffHandOver(db: Db, run: string, ms: number): Promise<void> {
  const due_at = sql<Date>`now() + ${ms} * interval '1 millisecond'`;
  await db
    .updateTable('stepwell.run_lines')
    .set({ due_at })
    .where('run', '=', run)
    .where('due_at', 'is not', null)
    .execute();
}

/** Clears a run's mark. False if it had none, because another process has handed its signals on. */
export async function claimHandOver(db: Db, run: string): Promise<boolean> {
  const cleared = db.updateTable('stepwell.run_lines').set({ due_at: null }).where('run', '=', run);
  return (await cleared.where('due_at', 'is not', null).returning('run').execute()).length > 0;
}

/** Gives a run's unread signals that can start a run to another one, where they keep their order. */
export async function moveSignals(db: Db, from: string, to: string): Promise<void> {
  await db
    .updateTable('stepwell.signals')
    .set({ run: to })
    .where('run', '=', from)
    .where('start', 'is not', null)
    .execute();
}

const oldestOf = (run: string) =>
  sql`(select name, arrival, start from stepwell.signals where run = ${run} and start is not null order by arrival limit 1)`;

/** Moves only the oldest of them, and gives its name. */
export async function moveFirstSignal(db: Db, from: string, to: string): Promise<string | undefined> {
  const { rows } = await sql<{ name: string }>`
    update stepwell.signals as stored set run = ${to} from ${oldestOf(from)} as oldest
    where (stored.run, stored.name, stored.arrival) = (${from}, oldest.name, oldest.arrival)
    returning oldest.name`.execute(db);
  return rows[0]?.name;
}

/** Takes the start of the oldest signal that has one. That signal is then never handed on, so a line cannot go on for ever. */
export async function takeFirstStart(db: Db, run: string): Promise<Json | undefined> {
  const { rows } = await sql<{ start: Json }>`
    update stepwell.signals as stored set start = null, has_started = true from ${oldestOf(run)} as oldest
    where (stored.run, stored.name, stored.arrival) = (${run}, oldest.name, oldest.arrival)
    returning oldest.start`.execute(db);
  return rows[0]?.start;
}
