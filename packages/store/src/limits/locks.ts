import { sql } from 'kysely';
import { inFamily } from '../sql/conditions.ts';
import { given, insertRows } from '../sql/rows.ts';
import { type Db, type LockRequest, NEW_LOCK, TASK_KEY, type TaskKey } from '../tables/index.ts';
import { isPaused, pauseOf } from '../workflows/pauses.ts';
import { lineageOf, type SlotWait } from './slots.ts';

/** A lock that is held, identified by the task that asked for it. */
export type Grant = TaskKey & { root: string };

export interface LockChanges {
  readonly requests: readonly LockRequest[];
  readonly releases: readonly TaskKey[];
  /** Further keys that may have room. */
  readonly keys?: readonly string[];
}

/**
 * Stores the requests and releases, and grants free places to the requests that have waited longest. A key never has more
 * holders than the lowest limit among them. A run that a workflow's pause stops is passed over. Call it inside a transaction.
 *
 * `family` says that this process runs that family alone. Other runs that were cut off while running then lose their
 * locks, and must get them again before they go on. A run that waits for a person keeps its locks.
 */
export async function grantLocks(
  db: Db,
  { requests, releases, keys = [] }: LockChanges,
  family: string | undefined,
): Promise<Grant[]> {
  const locked = await sql<{ key: string }>`
    select key, pg_advisory_xact_lock(hashtext('stepwell.locks'), bucket) from (
      select key, hashtext(key) & 255 as bucket from (
        select unnest(${[...keys, ...requests.map(({ key }) => key)]}::text[]) as key
        union select key from stepwell.locks join ${given(TASK_KEY, releases)} using (run, id)
      ) as changed order by bucket
    ) as sorted`.execute(db);
  const all = locked.rows.map(({ key }) => key);
  if (requests.length > 0) await insertRows('locks', NEW_LOCK, requests).execute(db);
  if (releases.length > 0)
    await sql`delete from stepwell.locks using ${given(TASK_KEY, releases)} where (locks.run, locks.id) = (given.run, given.id)`.execute(
      db,
    );
  if (family !== undefined) {
    await sql`
      update stepwell.locks set is_held = false, is_revoked = true
      where key = any(${all}::text[]) and is_held and root <> ${family}
        and (select status from stepwell.runs where runs.key = locks.root) = 'running'`.execute(db);
  }

  for (;;) {
    const next = await grantNext(db, all, family);
    const paused = next.flatMap(({ paused_key }) => paused_key ?? []);
    if (paused.length === 0) return next.map(({ run, id, root }) => ({ run, id, root }));
    await sql`
      update stepwell.locks set held_by = ${pauseOf('run')}
      where key = any(${paused}::text[]) and not is_held and held_by is null and ${pauseOf('run')} is not null`.execute(
      db,
    );
  }
}

/**
 * Grants the free places, unless a paused run would get one, or is next in line and may keep others out with a lower limit.
 * Then it grants none, and names such keys.
 */
async function grantNext(db: Db, keys: readonly string[], family: string | undefined) {
  const waiting = sql`
    from stepwell.locks where key = wanted.key and not is_held and held_by is null and ${inFamily(family)} order by arrival`;
  const { rows } = await sql<Grant & { paused_key: string | null }>`
    with due as materialized (
      select next.run, next.id, next.root, case when ${pauseOf('next.run')} is not null then wanted.key end as paused_key,
        held.count + next.place <= least(held.capacity, next.capacity) as fits
      from unnest(${keys}::text[]) as wanted (key),
        lateral (select count(*), min(capacity) as capacity from stepwell.locks where key = wanted.key and is_held) as held,
        lateral (
          select run, id, root, row_number() over line as place, min(capacity) over line as capacity
          from (select * ${waiting} limit greatest(0, (select capacity ${waiting} limit 1) - held.count) + 1) as first
          window line as (order by arrival)
        ) as next
    ), granted as (
      update stepwell.locks set is_held = true, is_revoked = false from due
      where (locks.run, locks.id) = (due.run, due.id) and fits and not exists (select from due where paused_key is not null)
    )
    select * from due where fits or paused_key is not null`.execute(db);
  return rows;
}

/** Puts the requests back in line that were passed over for a pause which has ended. */
export async function readmitLockRequests(db: Db): Promise<void> {
  await sql`
    update stepwell.locks set held_by = null where (run, id) in (
      select run, id from stepwell.locks where held_by is not null and not ${isPaused(sql`held_by`)} for update skip locked
    )`.execute(db);
}

/** Locks that are held by a run which has not been told so. */
export async function listUntoldGrants(db: Db, limit: number, family: string | undefined): Promise<Grant[]> {
  const { rows } = await sql<Grant>`
    select run, id, root from stepwell.locks
    where is_held and ${inFamily(family)} and exists (select from stepwell.tasks where (run, id) = (locks.run, locks.id))
    limit ${limit}`.execute(db);
  return rows;
}

/** The requests that could be part of a deadlock: their key is full, and their step holds other locks or a slot. */
export async function listLockWaits(db: Db): Promise<(SlotWait & Grant)[]> {
  const { rows } = await sql<SlotWait & Grant>`
    with held as (
      select key, array_agg(run || '.' || id) as holders, min(capacity) as capacity from stepwell.locks where is_held group by key
    ), waiting as (
      select distinct on (key, run, holding::text) run, id, root, key, arrival, holding from stepwell.locks
      where not is_held and (holding is not null or root in (select root from stepwell.slots where is_held))
      order by key, run, holding::text, arrival desc
    )
    select run, id, root, key, arrival, holders,
      ${lineageOf('waiting.run')} || array(select json_array_elements_text(holding)) as above
    from waiting join held using (key)
    where cardinality(holders) >= least(capacity, (
      select capacity from stepwell.locks where key = held.key and not is_held and held_by is null order by arrival limit 1
    ))`.execute(db);
  return rows;
}

/** Some of the runs that hold a key. */
export async function listLockHolders(db: Db, key: string): Promise<{ id: string; root: string }[]> {
  const locks = db.selectFrom('stepwell.locks as lock').innerJoin('stepwell.runs as owner', 'owner.key', 'lock.run');
  const held = locks.where('lock.key', '=', key).where('is_held', '=', true);
  return held.select(['owner.id', 'owner.root']).distinct().orderBy('owner.id').limit(5).execute();
}
