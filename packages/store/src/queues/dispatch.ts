import { sql } from 'kysely';
import { matching } from '../sql/conditions.ts';
import type { Db, Strategy } from '../tables/index.ts';
import { POOLS } from './pools.ts';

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

export async function recordQueueStart(db: Db, queue: string): Promise<void> {
  await db
    .updateTable('stepwell.queues')
    .set({ last_start: sql`clock_timestamp()` })
    .where('name', '=', queue)
    .execute();
}
