import { sql } from 'kysely';
import { COUNT, inFamily } from '../sql/conditions.ts';
import { given, givenLater, Prepared, parametersOf } from '../sql/rows.ts';
import { integer, text } from '../tables/columns.ts';
import { type Db, type Json, TASK_KEY, type TaskKey, type TaskRow } from '../tables/index.ts';
import { IS_HOLDABLE, pauseOf } from '../workflows/pauses.ts';

/** What a job is made from. */
export type Delivery = Pick<TaskRow, 'run' | 'id' | 'delivery' | 'queue' | 'priority' | 'crashes'>;

export type Claim = TaskKey & { root: string; claim: string };

/** Tasks of a run that queues for a concurrency slot, or for a lock that was taken from it, are neither claimed nor given jobs. */
export const IS_ADMITTED = sql`not exists (select from stepwell.slots where slots.run = task.run and not is_held)
  and not exists (select from stepwell.locks where locks.root = task.root and is_revoked)`;

/** `|| ''` hides the index of ready tasks from the planner, so that it looks a task up by its key. */
const IS_READY = sql`state || '' = 'ready'`;

export interface ClaimRequest extends TaskKey {
  claim: string;
  /** The task is left alone if it has had more crashes than this, because the worker has not made room for it. */
  most_crashes: number;
}

export type ClaimedTask = TaskRow &
  Claim & { started_at: Date; run_id: string; definition: string; revision: string; run_options: Json | null };

export interface Claimant {
  readonly worker: string;
  readonly place: Json;
  /** Whether each task comes with its run's options. */
  readonly needsOptions: boolean;
}

const CLAIM_REQUEST = { ...TASK_KEY, claim: text, most_crashes: integer };
const CLAIM = new Prepared<ClaimedTask>(sql`
  with claimant as materialized (
    select id as worker, queues, ${null}::json as place, ${null}::boolean as needs_options, ${null}::uuid as family
    from stepwell.processes where id = ${null}
  ), free as materialized (
    select given.*, paused, locked_delivery from claimant, ${givenLater(CLAIM_REQUEST)}, lateral (
      select case when ${IS_HOLDABLE} then ${pauseOf('task.run')} end as paused, delivery as locked_delivery
      from stepwell.tasks as task
      where (run, id) = (given.run, given.id) and ${IS_READY} and crashes <= most_crashes and queue = any(queues)
        and coalesce(root = family, true) and ${IS_ADMITTED}
      for update skip locked
    ) as task
  ), held as (
    update stepwell.tasks as task set state = 'waiting', held_by = paused
    from free where (task.run, task.id) = (free.run, free.id) and paused is not null
  )
  update stepwell.tasks as task
  set state = 'running', held_by = null, worker = claimant.worker, place = claimant.place, claim = free.claim,
    started_at = (select clock_timestamp())
  from claimant, free,
    lateral (select id, definition, options, xmin from stepwell.runs where key = free.run offset 0) as owner
  where (task.run, task.id) = (free.run, free.id) and paused is null and task.delivery = locked_delivery
  returning task.*, owner.id as run_id, owner.definition, owner.xmin as revision,
    case when needs_options then owner.options end as run_options`);

/**
 * Gives a live worker those of the tasks that are ready in one of its queues. It waits for no lock: a task that a checkpoint holds is about
 * to change, and is given a new job if it is still ready afterwards. The step of a paused workflow is held instead.
 * A task that has got a new delivery since the statement began is left to its new job: its run may have another definition by now.
 */
export function claimTasks(
  db: Db,
  { worker, place, needsOptions }: Claimant,
  requests: readonly ClaimRequest[],
  family: string | undefined,
): Promise<ClaimedTask[]> {
  return CLAIM.execute(db, [place, needsOptions, family ?? null, worker, ...parametersOf(CLAIM_REQUEST, requests)]);
}

function selectClaims(db: Db) {
  const running = db.selectFrom('stepwell.tasks').where('state', '=', 'running');
  return running.select(['run', 'id', 'root', 'claim']).$narrowType<{ claim: string }>();
}

/** The claims that Postgres holds for one worker. */
export function listClaims(db: Db, worker: string): Promise<(Claim & { is_cancelled: boolean })[]> {
  return selectClaims(db).select('is_cancelled').where('worker', '=', worker).execute();
}

/** Claims whose worker is no longer registered. */
export function listAbandoned(db: Db, limit: number, family: string | undefined): Promise<Claim[]> {
  const isAbandoned = sql<boolean>`not exists (select from stepwell.processes where processes.id = tasks.worker)`;
  return selectClaims(db).where(isAbandoned).where(inFamily(family)).limit(limit).execute();
}

export type DueTask = TaskKey & { root: string; in_ms: number };

/** Waiting tasks that are due now or within `horizonMs`, earliest first. */
export async function listDue(
  db: Db,
  horizonMs: number,
  limit: number,
  family: string | undefined,
): Promise<DueTask[]> {
  const { rows } = await sql<DueTask>`
    select run, id, root, (extract(epoch from due_at - clock_timestamp()) * 1000)::float8 as in_ms from stepwell.tasks
    where state = 'waiting' and due_at <= now() + ${horizonMs} * interval '1ms' and held_by is null and ${inFamily(family)}
    order by due_at limit ${limit}`.execute(db);
  return rows;
}

/** How many ready or running tasks have been present at this many crashes or more. */
export async function countCrashed(db: Db, least: number, family: string | undefined): Promise<number> {
  const active = db.selectFrom('stepwell.tasks').select(COUNT).where('state', 'in', ['ready', 'running']);
  return (await active.where('crashes', '>=', least).where(inFamily(family)).executeTakeFirstOrThrow()).count;
}

/** Gives a new delivery number to each of these tasks that is still ready and has not got one meanwhile. */
export async function redeliver(db: Db, lost: readonly Delivery[]): Promise<Delivery[]> {
  const { rows } = await sql<Delivery>`
    with free as materialized (
      select given.* from ${given({ ...TASK_KEY, delivery: integer }, lost)}, lateral (
        select from stepwell.tasks where (run, id, delivery) = (given.run, given.id, given.delivery) and ${IS_READY}
        for update skip locked
      ) as task
    )
    update stepwell.tasks as task set delivery = task.delivery + 1, due_at = now()
    from free where (task.run, task.id) = (free.run, free.id)
    returning task.run, task.id, task.delivery, queue, priority, crashes`.execute(db);
  return rows;
}
