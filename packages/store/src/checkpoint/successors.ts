// New tasks that a checkpoint claims for its own worker as it stores them.
import { type RawBuilder, sql } from 'kysely';
import { names } from '../sql/rows.ts';
import { integer, json, pick, type Row, uuid } from '../tables/columns.ts';
import { TABLES } from '../tables/index.ts';
import { IS_ADMITTED } from '../tasks/tasks.ts';
import { pauseOf } from '../workflows/pauses.ts';

/** `priority` is the lowest among the successors. */
export const CLAIMANT = { worker: uuid, place: json, priority: integer };
export type NewClaimant = Row<typeof CLAIMANT>;

const CALL = pick(
  TABLES.tasks,
  ...(['run', 'id', 'root', 'workflow', 'queue', 'priority', 'created_at', 'due_at'] as const),
  ...(['path', 'item', 'item_id', 'key_task', 'action', 'timeout_ms', 'args'] as const),
);
export const SUCCESSOR = { ...CALL, claim: TABLES.tasks.claim };
export type Successor = Row<typeof SUCCESSOR>;

/** The worker, if it is registered, with the highest priority among the ready tasks that it could take instead. */
export const claimantFrom = (source: RawBuilder<unknown>): RawBuilder<unknown> => sql`
  select worker, place, clock_timestamp() as now, coalesce((
    select max(priority) from unnest(queues) as own, lateral (
      select priority from stepwell.tasks where state = 'ready' and queue = own and priority > given.priority
      order by priority desc limit 1
    ) as first
  ), given.priority) as least_priority
  from ${source} join stepwell.processes on processes.id = given.worker`;

/** A task is stored as ready where a claim would refuse it, or where one of a higher priority waits. */
export const successorsFrom = (source: RawBuilder<unknown>): RawBuilder<unknown> => sql`
  insert into stepwell.tasks (
    ${names(CALL)}, kind, attempt, crashes, delivery, is_cancelled, at_most_once, state, claim, worker, place, started_at
  )
  select ${names(CALL, 'task')}, 'call', 1, 0, 1, false, false,
    case when worker is null then 'ready' else 'running' end, case when worker is not null then claim end, worker, place, now
  from (select * from ${source}) as task
    left join lateral (
      select * from claimant where task.priority >= least_priority and ${pauseOf('task.run')} is null and ${IS_ADMITTED} offset 0
    ) as claimed on true
  returning run, id, state`;

/** What the statement says of its successors: when it claimed them, and which it did not, each as its run and its id. */
export const SUCCESSION = sql`
  (select now from claimant) as claimed_at,
  (select array_agg(run || '.' || id) from successors where state = 'ready') as refused`;

export interface Succession {
  readonly claimed_at: Date | null;
  readonly refused: string[] | null;
}
