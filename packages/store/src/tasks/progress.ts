import { sql } from 'kysely';
import type { Db, Json, ProgressRow, TaskRow } from '../tables/index.ts';
import type { Claim } from './tasks.ts';

const KEY = sql`coalesce(tasks.key_task, tasks.id)`;
const DIGEST = sql`encode(sha256(convert_to(tasks.action || tasks.args::text, 'UTF8')), 'hex')`;

/** False where the claim has ended. The lock makes a checkpoint that ends the claim come wholly before or after. */
export async function saveProgress(db: Db, { run, id, claim }: Claim, value: Json): Promise<boolean> {
  const { rows } = await sql`
    insert into stepwell.progress (run, key_task, args_digest, path, item, attempt, value, at)
    select run, ${KEY}, ${DIGEST}, path, item, attempt, ${value}::json, clock_timestamp()
    from stepwell.tasks where (run, id) = (${run}::uuid, ${id}::bigint) and claim = ${claim} for share
    on conflict (run, key_task) do update
    set (args_digest, attempt, value, at) = (excluded.args_digest, excluded.attempt, excluded.value, excluded.at)
    returning run`.execute(db);
  return rows.length > 0;
}

/** What an earlier attempt at this call has stored. */
export async function readProgress(db: Db, { run, id }: Claim): Promise<Json | undefined> {
  const { rows } = await sql<{ value: Json }>`
    select value from stepwell.tasks
    join stepwell.progress on (progress.run, progress.key_task) = (tasks.run, ${KEY}) and args_digest = ${DIGEST}
    where (tasks.run, tasks.id) = (${run}::uuid, ${id}::bigint)`.execute(db);
  return rows[0]?.value;
}

/** Call it in the checkpoint that completes the call. What earlier, failed calls at its place have left goes too. */
export async function dropProgress(db: Db, { run, path, item }: Pick<TaskRow, 'run' | 'path' | 'item'>): Promise<void> {
  const ofStep = db.deleteFrom('stepwell.progress').where('run', '=', run).where('path', '=', path);
  await ofStep.where('item', item === null ? 'is' : '=', item).execute();
}

/** Of a run's calls that have not completed, latest first. */
export function listProgress(db: Db, run: string, limit: number): Promise<ProgressRow[]> {
  const rows = db.selectFrom('stepwell.progress').selectAll().where('run', '=', run);
  return rows.orderBy('at', 'desc').limit(limit).execute();
}
