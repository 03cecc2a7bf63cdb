import { type RawBuilder, sql } from 'kysely';
import { lineageOf } from '../limits/slots.ts';
import { matching, withinPattern } from '../sql/conditions.ts';
import type { Db, WorkflowPause } from '../tables/index.ts';
import type { Delivery } from '../tasks/tasks.ts';

const STOPS_RUNS = sql`stepwell.workflow_pauses where ended_at is null and not is_schedule`;

/** The tasks that a pause holds. The others only compute, and a cancel may need them. */
export const IS_HOLDABLE = sql`kind in ('start', 'call', 'throttle')`;

/** The paused workflow that stops this run: its own, or that of a run above it. It costs one look while nothing is paused. */
export const pauseOf = (run: string): RawBuilder<string | null> =>
  sql`case when (select exists (select from ${STOPS_RUNS})) then stepwell.pause_of(${sql.ref(run)}) end`;

export const isPaused = (workflow: RawBuilder<unknown>): RawBuilder<boolean> =>
  sql`exists (select from ${STOPS_RUNS} and workflow = ${workflow})`;

export type NewPause = Pick<WorkflowPause, 'workflow' | 'is_schedule' | 'actor' | 'reason'>;

/** A pause that is in force keeps its start, and takes the new reason. False where nothing has changed. */
export async function pauseWorkflow(db: Db, { workflow, is_schedule, actor, reason }: NewPause): Promise<boolean> {
  const { numAffectedRows } = await sql`
    insert into stepwell.workflow_pauses as known (workflow, is_schedule, actor, reason)
    values (${workflow}, ${is_schedule}, ${actor}, ${reason})
    on conflict (workflow, is_schedule) where ended_at is null do update set actor = excluded.actor, reason = excluded.reason
    where (known.actor, known.reason) <> (excluded.actor, excluded.reason)`.execute(db);
  return Number(numAffectedRows) > 0;
}

/** Ends the workflow's pauses, or only that of its schedules, and gives them. */
export function unpauseWorkflow(db: Db, workflow: string, isScheduleOnly: boolean): Promise<WorkflowPause[]> {
  const ended = db.updateTable('stepwell.workflow_pauses').set({ ended_at: sql`clock_timestamp()` });
  const chosen = matching({ workflow, is_schedule: isScheduleOnly || undefined });
  return ended.where('ended_at', 'is', null).where(chosen).returningAll().execute();
}

/** Those in force, oldest first. */
export function listWorkflowPauses(db: Db, within?: string): Promise<WorkflowPause[]> {
  const open = db.selectFrom('stepwell.workflow_pauses').selectAll().where('ended_at', 'is', null);
  return open.where(withinPattern(within)).orderBy('at').execute();
}

export async function findPauseOfRun(db: Db, run: string): Promise<WorkflowPause | undefined> {
  return (await sql<WorkflowPause>`select * from ${STOPS_RUNS} and workflow = stepwell.pause_of(${run})`.execute(db))
    .rows[0];
}

export interface PausedSpan {
  readonly from: Date;
  /** Null while it lasts. */
  readonly to: Date | null;
  /** The workflow, where the pause stops the run itself, and not a child that it waits for. */
  readonly own: string | null;
}

/** The pauses since a time that have stopped a run or, `withChildren`, any run below it. Earliest first. */
export async function listPausedSpans(db: Db, run: string, since: Date, withChildren: boolean): Promise<PausedSpan[]> {
  const recent = sql`stepwell.workflow_pauses where not is_schedule and (ended_at is null or ended_at > ${since})`;
  if ((await sql`select from ${recent} limit 1`.execute(db)).rows.length === 0) return [];
  const { rows } = await sql<PausedSpan>`
    with recursive below as (
      select key, workflow, created_at, finished_at from stepwell.runs where parent = ${run} and ${withChildren}
      union all
      select child.key, child.workflow, child.created_at, child.finished_at from stepwell.runs as child join below on child.parent = below.key
    ), pause as (select * from ${recent})
    select at as "from", ended_at as "to", workflow as own from pause where workflow in (
      select workflow from (select ${run}::uuid as start) as own, stepwell.runs where key = any(${lineageOf('start')}::uuid[])
    )
    union all
    select greatest(at, min(created_at)), least(ended_at, nullif(max(coalesce(finished_at, 'infinity')), 'infinity')), null
    from pause join below using (workflow)
    where coalesce(finished_at, 'infinity') > at and created_at < coalesce(ended_at, 'infinity') group by workflow, at, ended_at
    order by 1`.execute(db);
  return rows;
}

/**
 * Lets go of tasks that are held by a pause which has ended. A step keeps its place in line, and a timeout is counted
 * again. Finding each holder takes one look into the index, however many tasks it holds.
 */
export async function releaseHeld(db: Db, limit: number): Promise<(Delivery & { state: string })[]> {
  const { rows } = await sql<Delivery & { state: string }>`
    with recursive holders (name) as (
      select min(held_by) from stepwell.tasks
      union all select (select min(held_by) from stepwell.tasks where held_by > name) from holders where name is not null
    ), free as materialized (
      select task.* from holders, lateral (
        select run, id from stepwell.tasks where held_by = name order by due_at limit ${limit} for update skip locked
      ) as task where not ${isPaused(sql`name`)}
    )
    update stepwell.tasks as task set held_by = null, delivery = delivery + 1,
      state = case when state = 'waiting' and ${IS_HOLDABLE} then 'ready' else state end
    from free where (task.run, task.id) = (free.run, free.id)
    returning task.run, task.id, delivery, queue, priority, crashes, state`.execute(db);
  return rows;
}
