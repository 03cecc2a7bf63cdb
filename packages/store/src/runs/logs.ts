import { sql } from 'kysely';
import type { Db, Json, LogRow } from '../tables/index.ts';

/** Newest first. */
export function listLogsBefore(db: Db, run: string, before: number, limit: number): Promise<LogRow[]> {
  const logs = db.selectFrom('stepwell.logs').selectAll().where('run', '=', run).where('entry', '<', before);
  return logs.orderBy('entry', 'desc').limit(limit).execute();
}

export async function listLogs(
  db: Db,
  run: string,
  after: number,
  upTo: number,
  limit = upTo - after,
): Promise<LogRow[]> {
  const logs = db.selectFrom('stepwell.logs').selectAll().where('run', '=', run).limit(limit);
  return logs.where('entry', '>', after).where('entry', '<=', upTo).orderBy('entry').execute();
}

export async function listNotes(db: Db, run: string, limit: number): Promise<{ path: string; message: string }[]> {
  const { rows } = await sql<{ path: string; message: Json }>`
    select path, message::text from stepwell.logs where run = ${run} and level = 'note'
    group by 1, 2 order by min(entry) limit ${limit}`.execute(db);
  return rows.map(({ path, message }) => ({ path, message: JSON.parse(message) }));
}

/** Drops the logs of a workflow's runs but for the `keep` that ended last. Their history stays. */
export async function dropOldLogs(db: Db, workflow: string, keep: number): Promise<void> {
  await sql`
    with old as (
      select key from stepwell.runs
      where workflow = ${workflow} and has_logs and finished_at is not null and status <> 'rejected'
      order by finished_at desc offset ${keep}
    ), dropped as (
      update stepwell.runs set has_logs = false
      where key = any(array(select key from stepwell.runs where key = any(array(select key from old)) for no key update skip locked))
      returning key
    )
    delete from stepwell.logs where run = any(array(select key from dropped))`.execute(db);
}
