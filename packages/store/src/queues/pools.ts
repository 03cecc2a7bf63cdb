import { sql } from 'kysely';
import { matching } from '../sql/conditions.ts';
import { given, names } from '../sql/rows.ts';
import { double, omit } from '../tables/columns.ts';
import { type Db, type Strategy, TABLES } from '../tables/index.ts';
import { IN_FORCE } from '../workflows/layers.ts';

export interface Pool {
  /** The workflow folder that declares it; null for the root. */
  readonly layer: string | null;
  readonly queue: string;
  /** It runs either this stored definition, or the workflow that is published under this name. */
  readonly definition?: string | null;
  readonly workflow?: string | null;
  readonly script?: string | null;
  readonly concurrency: number;
  /** The least time between two starts. */
  readonly intervalMs?: number | null;
  readonly dequeue: Strategy;
}

export const POOL_STATUSES = ['working', 'paused', 'no_workflow', 'stopped', 'overridden', 'inactive'] as const;

export interface StoredPool extends Required<Pool> {
  /** A script started it, and no file declares it. */
  readonly isStarted: boolean;
  readonly status: (typeof POOL_STATUSES)[number];
}

/**
 * One pool works a queue: the one that a script started, else the active layer's, else the root's. `definition` is what
 * it would run now.
 */
export const POOLS = sql`
  select queue, pools.layer, coalesce(pools.definition, published) as definition, workflow, script, concurrency,
    interval_ms as "intervalMs", dequeue,
    is_started as "isStarted",
    case when not holds then 'inactive'
      when row_number() over (partition by queue order by holds desc, is_started desc, layer nulls last) > 1 then 'overridden'
      when is_stopped then 'stopped' when is_paused then 'paused'
      when coalesce(pools.definition, published) is null then 'no_workflow' else 'working' end as status
  from stepwell.pools left join stepwell.queues on name = queue,
    lateral (select layer is null or layer is not distinct from (select name from stepwell.active_layer) as holds,
      (select definition from stepwell.workflows where name = pools.workflow) as published) as facts`;

/** The pools of every layer. Of a queue's pools, the one in effect comes first. */
export async function listPools(db: Db): Promise<StoredPool[]> {
  const { rows } = await sql<StoredPool>`
    select * from (${POOLS}) as pools
    order by queue collate "C", array_position(${POOL_STATUSES}::text[], status), layer collate "C"`.execute(db);
  return rows;
}

const DECLARED = omit(TABLES.pools, 'is_started', 'is_stopped', 'interval_ms');

/** Of two with one queue and layer, the later counts. */
function upsert(pools: readonly Pool[], isStarted: boolean) {
  const distinct = new Map(pools.map((pool) => [JSON.stringify([pool.queue, pool.layer]), pool]));
  return sql`
    insert into stepwell.pools (${names(DECLARED)}, interval_ms, is_started)
    select *, ${isStarted}::boolean from ${given<Pool>({ ...DECLARED, intervalMs: double }, [...distinct.values()])}
    on conflict (queue, coalesce(layer, ''), is_started) do update
    set (definition, workflow, script, concurrency, interval_ms, dequeue) = (excluded.definition, excluded.workflow,
      excluded.script, excluded.concurrency, excluded.interval_ms, excluded.dequeue)
    returning queue, layer`;
}

/** Makes these the pools that files declare, in all layers. Pauses, stops and the pools that scripts started stay. */
export async function replacePools(db: Db, pools: readonly Pool[]): Promise<void> {
  await sql`
    with kept as (${upsert(pools, false)})
    delete from stepwell.pools as pool where not is_started
      and not exists (select from kept where kept.queue = pool.queue and kept.layer is not distinct from pool.layer)
  `.execute(db);
}

/** Starts pools for a script. They stay until they are stopped, whichever layer is active. */
export async function startPools(db: Db, pools: readonly Omit<Pool, 'layer'>[]): Promise<void> {
  const atRoot = pools.map((pool) => ({ ...pool, layer: null }));
  await upsert(atRoot, true).execute(db);
}

/** Removes the pools that scripts started, and stops the declared ones that hold now. */
export async function stopPools(db: Db, queue?: string): Promise<void> {
  await sql`
    with removed as (delete from stepwell.pools where is_started and ${matching({ queue })})
    update stepwell.pools set is_stopped = true
    where not is_started and ${matching({ queue })} and ${IN_FORCE}
  `.execute(db);
}

/** Pauses or resumes one queue, or all that have a pool or a pause. It waits for a dispatch under way, so no item starts later. */
export async function setPaused(db: Db, isPaused: boolean, queue?: string): Promise<void> {
  const all = sql`select queue from stepwell.pools union select name from stepwell.queues where is_paused`;
  await sql`
    insert into stepwell.queues (name, is_paused)
    select queue, ${isPaused}::boolean from (${queue === undefined ? all : sql`select ${queue}::text`}) as chosen (queue)
    order by queue on conflict (name) do update set is_paused = excluded.is_paused`.execute(db);
}

export async function listPausedQueues(db: Db): Promise<string[]> {
  const paused = await db.selectFrom('stepwell.queues').select('name').where('is_paused', '=', true).execute();
  return paused.map(({ name }) => name);
}

/** Lets stopped pools that files declare work again. */
export async function restartPools(db: Db, queue?: string): Promise<void> {
  const restarted = db.updateTable('stepwell.pools').set({ is_stopped: false });
  await restarted.where((is) => is.and({ is_stopped: true, queue })).execute();
}
