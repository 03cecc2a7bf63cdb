import { sql } from 'kysely';
import { anyValueOf } from '../sql/conditions.ts';
import { givenLater, names, Prepared, parametersOf } from '../sql/rows.ts';
import { omit, pick, type Row } from '../tables/columns.ts';
import { type ChangesRow, type Db, type Json, STARTED_RUN, TABLES, TASK_KEY, type TaskKey } from '../tables/index.ts';
import { EXCERPTED, restore } from './excerpts.ts';

const OPEN_RUN = omit(STARTED_RUN, 'inputs', 'output');
const OPEN_TASK = omit(TABLES.tasks, 'args', 'workflow');

/** A run as a checkpoint needs it. Its inputs come only until it has started, after which the state holds them. */
export type OpenRun = Row<typeof OPEN_RUN> & {
  inputs: Json | null;
  /** The transaction that last wrote its row. Every checkpoint that touches a run or its tasks writes that row. */
  revision: string;
  /** This process has written every version of the row, which keeps its inputs and so is all that is stored of the run. */
  isWhole?: boolean;
};

export type OpenTask = Row<typeof OPEN_TASK>;

const RUN_COLUMNS = sql`${names(OPEN_RUN)}, case when version = 0 then inputs end as inputs, xmin as revision`;

const LOCK_FAMILIES = new Prepared<OpenRun & { now: Date }>(sql`
  with locked as materialized (
    select ${RUN_COLUMNS} from stepwell.runs where key = any((select ${null}::uuid[])::uuid[])
    order by key for no key update
  ), clock as materialized (select clock_timestamp() as now from (select count(*) from locked) as all_locked)
  select * from locked, clock`);

/**
 * Locks whole families by their root runs, in key order so that two checkpoints cannot deadlock. `now` is Postgres's
 * clock once the locks are held: a fleet goes by that clock alone.
 */
export async function lockFamilies(db: Db, roots: readonly string[]): Promise<{ runs: OpenRun[]; now: Date }> {
  const rows = await LOCK_FAMILIES.execute(db, [roots]);
  return { runs: rows, now: rows.at(-1)?.now ?? new Date() };
}

/**
 * Lets this transaction compute for minutes. Until it ends, Postgres does not end it for being idle, and these
 * processes are not taken for dead although they cannot renew.
 */
export async function allowLongWork(db: Db, processes: readonly string[]): Promise<void> {
  await sql`set local idle_in_transaction_session_timeout = '10min'`.execute(db);
  if (processes.length > 0)
    await sql`select from stepwell.processes where id = any(${processes}::uuid[]) for key share`.execute(db);
}

/** Runs of families that are already locked. */
export async function readOpenRuns(db: Db, keys: readonly string[]): Promise<OpenRun[]> {
  return (await sql<OpenRun>`select ${RUN_COLUMNS} from stepwell.runs where key = any(${keys}::uuid[])`.execute(db))
    .rows;
}

const LOCK_TASKS = new Prepared<OpenTask>(sql`
  select task.* from ${givenLater(TASK_KEY)}, lateral (
    select ${names(OPEN_TASK)} from stepwell.tasks as task where (run, id) = (given.run, given.id) for update
  ) as task`);

/** No worker can claim these tasks until the transaction ends. */
export function lockTasks(db: Db, keys: readonly TaskKey[]): Promise<OpenTask[]> {
  return LOCK_TASKS.execute(db, parametersOf(TASK_KEY, keys));
}

const AFTER = pick(TABLES.run_changes, 'run', 'version');
const READ_CHANGES = new Prepared<ChangesRow & { excerpted: string | null }>(sql`
  select stored.*, ${EXCERPTED} as excerpted from ${givenLater(AFTER)}, lateral (
    select * from stepwell.run_changes where run = given.run and version > given.version and ${anyValueOf('version')} offset 0
  ) as stored
  order by stored.version`);

/** What each run stored after the given version, oldest first, with its excerpts put back. */
export async function readChanges(db: Db, after: readonly { run: string; version: number }[]): Promise<ChangesRow[]> {
  const rows = await READ_CHANGES.execute(db, parametersOf(AFTER, after));
  return rows.map(({ excerpted, ...row }) => ({ ...row, changes: restore(row.changes, row.excerpts, excerpted) }));
}
