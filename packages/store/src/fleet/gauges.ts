import { sql } from 'kysely';
import { COUNT } from '../sql/conditions.ts';
import type { Db, RunStatus, TrackedItemRow } from '../tables/index.ts';
import { IS_ADMITTED } from '../tasks/tasks.ts';

// Figures for metrics. None of these queries gets slower as ended runs pile up.

export async function countUnfinishedRuns(db: Db): Promise<{ workflow: string; status: RunStatus; count: number }[]> {
  const unfinished = db.selectFrom('stepwell.runs').where('finished_at', 'is', null);
  return unfinished.select(['workflow', 'status', COUNT]).groupBy(['workflow', 'status']).execute();
}

export interface Backlog {
  /** The label that a worker needs, or the empty text. */
  label: string;
  count: number;
  /** How long the oldest has waited. */
  seconds: number;
}

/** The tasks that wait for nothing but a worker. */
export async function measureBacklog(db: Db): Promise<Backlog[]> {
  const { rows } = await sql<Backlog>`
    select split_part(queue, '@', 1) as label, count(*), extract(epoch from clock_timestamp() - min(due_at))::float8 as seconds
    from stepwell.tasks as task where state = 'ready' and ${IS_ADMITTED} group by 1`.execute(db);
  return rows;
}

export type StageCount = Pick<TrackedItemRow, 'workflow' | 'stage' | 'state'> & { count: number };

/** Tracked items, and those of fan-outs whose run is unfinished or began within a day. */
export async function countItemsByStage(db: Db): Promise<StageCount[]> {
  const { rows } = await sql<StageCount>`
    select workflow, stage, state, sum(count)::bigint as count from (
      select workflow, stage, state, count from stepwell.runs join stepwell.item_totals on run = key
      where finished_at is null or created_at > now() - interval '1 day'
      union all
      select workflow, stage, state, count from stepwell.tracked_totals
    ) as totals group by workflow, stage, state having sum(count) > 0`.execute(db);
  return rows;
}

/** How long ago the first item by priority of each of these queues was added. */
export async function measureQueueHeads(
  db: Db,
  queues: readonly string[],
): Promise<{ queue: string; seconds: number }[]> {
  const { rows } = await sql<{ queue: string; seconds: number }>`
    select name as queue, extract(epoch from clock_timestamp() - enqueued_at)::float8 as seconds
    from unnest(${queues}::text[]) as name, lateral (
      select enqueued_at from stepwell.queue_items where queue = name and state = 'pending' order by -priority, position limit 1
    ) as head`.execute(db);
  return rows;
}
