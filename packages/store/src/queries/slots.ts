import { sql } from 'kysely';
import type { Db } from '../tables.ts';
import { inFamily } from './rows.ts';
import type { Delivery } from './tasks.ts';

/**
 * Takes the slots of runs that have ended, and gives the free slots of those keys and of `keys` to the runs that wait
 * for them, by priority and then by arrival. Gives the tasks that now need a job. Call it inside a transaction.
 *
 * With a `family`, this process works for that family alone and no other run is being executed, so the other runs
 * give their slots up and queue again.
 */
export async function admit(
  db: Db,
  keys: readonly string[],
  endedRuns: readonly string[],
  family: string | undefined,
): Promise<Delivery[]> {
  const locked = await sql<{ key: string }>`
    select key, pg_advisory_xact_lock(hashtext('stepwell.slots'), hashtext(key)) from (
      select unnest(${keys}::text[]) as key union select key from stepwell.slots where run = any(${endedRuns}::uuid[])
      order by key
    ) as sorted`.execute(db);
  const all = locked.rows.map(({ key }) => key);
  await sql`delete from stepwell.slots where run = any(${endedRuns}::uuid[])`.execute(db);
  if (family !== undefined) {
    await sql`update stepwell.slots set is_held = false where key = any(${all}::text[]) and is_held and root <> ${family}`.execute(
      db,
    );
  }

  const waiting = sql`
    from stepwell.slots where key = wanted.key and not is_held and ${inFamily(family)} order by priority desc, arrival`;
  const { rows } = await sql<Delivery>`
    with admitted as (
      update stepwell.slots set is_held = true where run = any(array(
        select next.run from unnest(${all}::text[]) as wanted (key), lateral (
          select run ${waiting}
          limit greatest(0, (select capacity ${waiting} limit 1)
            - (select count(*) from stepwell.slots where key = wanted.key and is_held))
        ) as next
      )) returning run
    )
    update stepwell.tasks set state = 'ready', delivery = delivery + 1, due_at = now()
    where run = any(array(select run from admitted)) and (state = 'ready' or (kind = 'start' and state = 'waiting'))
    returning run, id, delivery, queue, priority, crashes`.execute(db);
  return rows;
}

/** Keys that have both a free slot and a run waiting for one. */
export async function listIdleSlots(db: Db, limit: number, family: string | undefined): Promise<string[]> {
  const { rows } = await sql<{ key: string }>`
    select key from stepwell.slots where ${inFamily(family)} group by key
    having count(*) filter (where is_held) < max(capacity) filter (where not is_held) limit ${limit}`.execute(db);
  return rows.map(({ key }) => key);
}

/** Whether this run, or one of the runs above it, has a slot of this key. */
export async function isSlotInLineage(db: Db, run: string, key: string): Promise<boolean> {
  const { rows } = await sql`
    with recursive lineage (key) as (
      select ${run}::uuid union all select parent from stepwell.runs join lineage using (key) where parent is not null
    )
    select from stepwell.slots where run in (select key from lineage) and key = ${key}`.execute(db);
  return rows.length > 0;
}
