import { sql } from 'kysely';
import { anyOf } from '../sql/conditions.ts';
import type { Db, TaskRow } from '../tables/index.ts';
import { IS_HOLDABLE } from '../workflows/pauses.ts';

export type Wait = Pick<TaskRow, 'run' | 'id' | 'path' | 'item' | 'item_id' | 'wait'>;

const waitsOf = (db: Db, run: string, kind: 'signal' | 'approval') =>
  db
    .selectFrom('stepwell.tasks')
    .select(['run', 'id', 'path', 'item', 'item_id', 'wait'])
    .where('run', '=', run)
    .where('kind', '=', kind)
    .orderBy('id');

/** Oldest first. */
export async function listWaits(db: Db, run: string, kind: 'signal' | 'approval', name?: string): Promise<Wait[]> {
  const waits = waitsOf(db, run, kind);
  return (name === undefined ? waits : waits.where('wait', '=', name).limit(1)).execute();
}

/** Those of these tasks that wait for an approval, oldest first. */
export const findApprovals = (db: Db, run: string, tasks: readonly number[]): Promise<Wait[]> =>
  waitsOf(db, run, 'approval').where('id', '=', anyOf(tasks)).execute();

export type TaskTotal = Pick<
  TaskRow,
  | 'kind'
  | 'state'
  | 'path'
  | 'action'
  | 'wait'
  | 'due_at'
  | 'counted_at'
  | 'started_at'
  | 'throttle'
  | 'has_turn'
  | 'crashes'
> & {
  count: number;
  is_due: boolean;
  /** Each of them makes a call for many items. */
  is_batch: boolean;
  /** When the first of them that is no timeout is due. */
  delayed_until: Date | null;
};

/** A run's tasks, added up by step and by what they wait for. `wait` is that of the oldest. A step that a pause holds counts as ready. */
export async function totalTasks(db: Db, run: string): Promise<TaskTotal[]> {
  const { rows } = await sql<TaskTotal>`
    select path, kind, case when held_by is not null and ${IS_HOLDABLE} then 'ready' else state end as state, action, has_turn, min(throttle) as throttle, min(crashes) as crashes, (array_agg(wait order by id) filter (where wait is not null))[1] as wait, count(*) as count,
      min(due_at) as due_at, (array_agg(counted_at order by due_at) filter (where counted_at is not null))[1] as counted_at,
      min(started_at) as started_at, coalesce(state = 'waiting' and held_by is null and min(due_at) <= now(), false) as is_due,
      bool_and(kind = 'call' and item is not null and item_id is null) as is_batch,
      min(due_at) filter (where timeout_ms is null) as delayed_until
    from stepwell.tasks where run = ${run} group by path, kind, tasks.state, action, has_turn, held_by order by min(id)`.execute(
    db,
  );
  return rows;
}
