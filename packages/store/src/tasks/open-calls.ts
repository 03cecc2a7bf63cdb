// A run's calls as an upgrade reads and changes them.
import { sql } from 'kysely';
import { given, updateFrom } from '../sql/rows.ts';
import { pick, type Row } from '../tables/columns.ts';
import { type Db, type Json, TABLES, TASK_KEY, type TaskKey } from '../tables/index.ts';

export function listTaskKeys(db: Db, run: string): Promise<TaskKey[]> {
  return db.selectFrom('stepwell.tasks').select(['run', 'id']).where('run', '=', run).orderBy('id').execute();
}

export interface CallFacts {
  readonly id: number;
  /** The SHA-256 of its arguments. */
  readonly hash: string;
  readonly has_progress: boolean;
}

export async function listCallFacts(db: Db, run: string): Promise<CallFacts[]> {
  const { rows } = await sql<CallFacts>`
    select id, encode(sha256(convert_to(args::text, 'UTF8')), 'hex') as hash, exists (
      select from stepwell.progress where (progress.run, progress.key_task) = (tasks.run, coalesce(tasks.key_task, tasks.id))
    ) as has_progress
    from stepwell.tasks where run = ${run} and action is not null`.execute(db);
  return rows;
}

const SETTINGS = pick(TABLES.tasks, 'path', 'action', 'timeout_ms', 'at_most_once', 'throttle', 'throttle_ms');
const ARGUMENTS = pick(TABLES.tasks, 'args');

/** Sets what no checkpoint changes. The transaction must have locked these tasks. */
export async function reviseCalls(
  db: Db,
  calls: readonly (TaskKey & Row<typeof SETTINGS>)[],
  args: readonly (TaskKey & { args: Json })[],
): Promise<void> {
  if (calls.length > 0)
    await updateFrom('tasks', TASK_KEY, SETTINGS, given({ ...TASK_KEY, ...SETTINGS }, calls)).execute(db);
  if (args.length > 0)
    await updateFrom('tasks', TASK_KEY, ARGUMENTS, given({ ...TASK_KEY, ...ARGUMENTS }, args)).execute(db);
}

/** The variables that a run which has not begun is to start with. */
export async function readStartVariables(db: Db, run: string): Promise<Json | null> {
  const start = db.selectFrom('stepwell.tasks').select('args').where('run', '=', run).where('kind', '=', 'start');
  return (await start.executeTakeFirst())?.args ?? null;
}
