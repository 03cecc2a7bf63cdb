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
  /** The workflow, where the pause stops the run itself or an unfinished child of its own. */
  readonly holder: string | null;
}

/** What a timeout waits for: the tasks of calls under way, some of which may be children, and children that have just ended. */
export interface Awaited {
  readonly calls: readonly number[];
  readonly ended: readonly string[];
}

const pausesSince = (since: Date): RawBuilder<unknown> =>
  sql`stepwell.workflow_pauses where not is_schedule and (ended_at is null or ended_at > ${since})`;

export async function hasPausesSince(db: Db, since: Date): Promise<boolean> {
  return (await sql`select from ${pausesSince(since)} limit 1`.execute(db)).rows.length > 0;
}

/** The pauses since a time that have stopped a run, an awaited child or any run below that. Earliest first. */
export async function listPausedSpans(
  db: Db,
  run: string,
  since: Date,
  now: Date,
  { calls, ended }: Awaited,
): Promise<PausedSpan[]> {
  const { rows } = await sql<PausedSpan>`
    with recursive pause as (
      select * from ${pausesSince(since)} and exists (
        select from stepwell.runs
        where workflow = workflow_pauses.workflow and parent is not null and root = (select root from stepwell.runs where key = ${run})
      )
    ), awaited as (
      select child as key, 'infinity'::timestamptz as until from stepwell.tasks where run = ${run} and id = any(${calls}::bigint[])
      union all select unnest(${ended}::uuid[]), ${now}
    ), below as (
      select key, workflow, created_at, least(finished_at, until) as until, until = 'infinity' as is_own
      from awaited join stepwell.runs using (key) where exists (select from pause)
      union all
      select child.key, child.workflow, child.created_at, least(child.finished_at, until), false
      from stepwell.runs as child join below on child.parent = below.key
    )
    select at as "from", ended_at as "to", workflow as holder from ${pausesSince(since)} and workflow in (
      select workflow from (select ${run}::uuid as start) as own, stepwell.runs where key = any(${lineageOf('start')}::uuid[])
    )
    union all
    select greatest(at, min(created_at)), least(ended_at, nullif(max(until), 'infinity')), case when bool_or(is_own) then workflow end
    from pause join below using (workflow)
    where until > at and created_at < coalesce(ended_at, 'infinity') group by workflow, at, ended_at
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
