import { sql } from 'kysely';
import { matching, withinPattern } from '../sql/conditions.ts';
import type { Db } from '../tables/index.ts';

export const ATTENTION_KINDS = ['expired_claim', 'dead_item', 'due_retry', 'failed_run'] as const;

export interface AttentionRow {
  kind: (typeof ATTENTION_KINDS)[number];
  run: string;
  workflow: string;
  /** The step or the stage. */
  at: string | null;
  cause: string | null;
  count: number;
  /** The count of its kind over all runs, of which this page may show only some. */
  total: number;
}

/** What needs a person, by kind and then latest run first, with at most `limit` rows of each kind. */
export async function listAttention(
  db: Db,
  filter: { run?: string; workflow?: string; within?: string },
  silentMs: number,
  limit: number,
): Promise<AttentionRow[]> {
  const { rows } = await sql<AttentionRow>`
    with found (kind, key, at, cause, count) as (
      select 'expired_claim', run, path, null, count(*) from stepwell.tasks
      where state = 'running' and not exists (
        select from stepwell.processes where id = worker and heartbeat_at >= now() - ${silentMs} * interval '1ms'
      ) group by run, path
      union all
      select 'dead_item', run, stage, cause, sum(count) from stepwell.item_totals
      where state = 'dead' and cause is not null and count > 0 group by run, stage, cause
      union all
      select 'due_retry', run, path, null, count(*) from stepwell.tasks
      where kind = 'call' and attempt > 1 and ((state = 'waiting' and due_at <= now() and held_by is null) or state = 'ready') group by run, path
      union all
      select 'failed_run', key, null, null, 1 from stepwell.runs where status = 'failed' and taken_over_by is null
        and (queue is null or exists (select from stepwell.queue_items where run = key and state = 'dead'))
    )
    select kind, run, workflow, at, cause, count::bigint, total::bigint from (
      select found.kind, runs.id as run, workflow, at, cause, count, sum(count) over (partition by found.kind) as total,
        row_number() over (partition by found.kind order by created_at desc, count desc, at, cause) as rank
      from found join stepwell.runs using (key)
      where ${matching({ 'runs.id': filter.run, workflow: filter.workflow })} and ${withinPattern(filter.within)}
    ) as ranked
    where rank <= ${limit} order by array_position(${ATTENTION_KINDS}::text[], kind), rank`.execute(db);
  return rows;
}
