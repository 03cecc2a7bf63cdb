import { sql } from 'kysely';
import type { Db } from '../tables/index.ts';
import { OF_A_RUN } from './tables.ts';

/** Deletes up to `limit` ended runs of pools' scripts, but for each queue's latest `keep` and those that an item links to. */
export async function dropOldItemRuns(db: Db, keep: number, limit: number): Promise<number> {
  const parts = OF_A_RUN.map((table) =>
    sql.raw(`${table} as (delete from stepwell.${table} where run = any(array(select key from old)))`),
  );
  const { numAffectedRows } = await sql`
    with old as (
      select key from stepwell.runs where key = any(array(
        select key from stepwell.queues, lateral (
          select key from stepwell.runs where queue = name and kind = 'script' and finished_at is not null
          order by finished_at desc offset ${keep}
        ) as ended
        where not exists (select from stepwell.queue_items where run = key) limit ${limit}
      )) and finished_at is not null for update skip locked
    ), ${sql.join(parts)}
    delete from stepwell.runs where key = any(array(select key from old))`.execute(db);
  return Number(numAffectedRows);
}
