import { type RawBuilder, sql } from 'kysely';
import { matching } from '../sql/conditions.ts';
import type { Db } from '../tables/index.ts';

export interface QueueTotals {
  queue: string;
  pending: number;
  checkedOut: number;
  dead: number;
  /** Items that were ever committed, and attempts that were ever aborted. */
  processed: number;
  failed: number;
}

const total = (name: string): RawBuilder<number> =>
  sql`coalesce(sum(count) filter (where name = ${sql.lit(name)}), 0)::bigint`;

/** Of every queue that has ever had an item, or of one, in ordinal order. It reads no item. */
export async function queueTotals(db: Db, queue?: string): Promise<QueueTotals[]> {
  const { rows } = await sql<QueueTotals>`
    select queue, ${total('pending')} as pending, ${total('checked_out')} as "checkedOut", ${total('dead')} as dead,
      ${total('processed')} as processed, ${total('failed')} as failed
    from stepwell.queue_counts where ${matching({ queue })}
    group by queue order by queue collate "C"`.execute(db);
  return rows;
}

/** A statement that adds `rows`, each a queue, a name and a count, to this connection's counts. */
export function addCounts(rows: RawBuilder<unknown>): RawBuilder<unknown> {
  return sql`
    insert into stepwell.queue_counts as counts
    select queue, pg_backend_pid(), name, sum(count) from (${rows}) as added (queue, name, count) group by queue, name
    on conflict (queue, backend, name) do update set count = counts.count + excluded.count`;
}

/** Takes over the counts of connections that have closed. */
export async function foldQueueCounts(db: Db): Promise<void> {
  await sql`
    with closed as (
      delete from stepwell.queue_counts where (queue, backend, name) in (
        select queue, backend, name from stepwell.queue_counts
        where backend <> pg_backend_pid() and not exists (select from pg_stat_activity where pid = backend)
        for update skip locked
      ) returning queue, name, count
    ) ${addCounts(sql`select * from closed`)}`.execute(db);
}
