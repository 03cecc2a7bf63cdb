import { sql } from 'kysely';
import { OF_A_RUN } from '../retention/tables.ts';
import { matching } from '../sql/conditions.ts';
import type { Db } from '../tables/index.ts';
import { POOLS, type Strategy } from './pools.ts';

export interface Vacancy {
  queue: string;
  definition: string;
  dequeue: Strategy;
  intervalMs: number | null;
  free: number;
  /** Until its throttle allows the next start. */
  inMs: number;
}

/** A slot is an unfinished run of the queue, whichever pool started it, so none can leak or be counted twice. */
const RUNNING = sql`select queue, count(*) as running from stepwell.runs where queue is not null and finished_at is null group by queue`;

export async function countQueueRuns(db: Db): Promise<Map<string, number>> {
  const { rows } = await sql<{ queue: string; running: number }>`${RUNNING}`.execute(db);
  return new Map(rows.map(({ queue, running }) => [queue, running]));
}

/** The working pools that have a free slot and a pending item. */
export async function listVacancies(db: Db, queue?: string): Promise<Vacancy[]> {
  const { rows } = await sql<Vacancy>`
    select queue, definition, dequeue, "intervalMs", concurrency - coalesce(running, 0) as free,
      coalesce(extract(epoch from last_start - clock_timestamp())::float8 * 1000 + "intervalMs", 0) as "inMs"
    from (${POOLS}) as pool left join (${RUNNING}) as slots using (queue) left join stepwell.queues on name = queue
    where status = 'working' and concurrency > coalesce(running, 0) and ${matching({ queue })}
      and (
        select true from stepwell.queue_items where queue = pool.queue and state = 'pending'
        order by -priority, position limit 1
      )`.execute(db);
  return rows;
}

/** A switch waits for this transaction, so that no item starts under a layer that is no longer active. */
export async function holdActiveLayer(db: Db): Promise<void> {
  await sql`select from stepwell.active_layer for share`.execute(db);
}

export async function recordQueueStart(db: Db, queue: string): Promise<void> {
  await sql`update stepwell.queues set last_start = clock_timestamp() where name = ${queue}`.execute(db);
}

/** Deletes up to `limit` ended runs of pools' scripts, but for each queue's latest `keep` and those that an item links to. */
export async function dropOldItemRuns(db: Db, keep: number, limit: number): Promise<number> {
  const parts = OF_A_RUN.map((table) =>
    sql.raw(`${table} as (delete from stepwell.${table} where run = any(array(select key from old)))`),
  );
  const { numAffectedRows } = await sql`
    with old as (
      select key from stepwell.runs where key = any(array(
        select key from stepwell.queues, lateral (
          select key from stepwell.runs where queue = name and workflow like 'script:%' and finished_at is not null
          order by finished_at desc offset ${keep}
        ) as ended
        where not exists (select from stepwell.queue_items where run = key) limit ${limit}
      )) and finished_at is not null for update skip locked
    ), ${sql.join(parts)}
    delete from stepwell.runs where key = any(array(select key from old))`.execute(db);
  return Number(numAffectedRows);
}
