import { type RawBuilder, sql } from 'kysely';
import { anyOf, inFamily } from '../sql/conditions.ts';
import type { Db, SlotRow } from '../tables/index.ts';
import type { Delivery } from '../tasks/tasks.ts';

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
  await db.deleteFrom('stepwell.slots').where('run', '=', anyOf(endedRuns)).execute();
  if (family !== undefined) {
    const revoked = db.updateTable('stepwell.slots').set({ is_held: false }).where('key', '=', anyOf(all));
    await revoked.where('is_held', '=', true).where('root', '<>', family).execute();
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

/** Gives a run's slot another capacity if it has this key, and otherwise removes it. Gives the key that it had. */
export async function reviseSlot(db: Db, run: string, slot: SlotRow | undefined): Promise<string | undefined> {
  const { key } = (await db.selectFrom('stepwell.slots').select('key').where('run', '=', run).executeTakeFirst()) ?? {};
  // In the order of `admit`, which may be about to grant this slot.
  const keys = [key, slot?.key].filter((one) => one !== undefined);
  await sql`
    select pg_advisory_xact_lock(hashtext('stepwell.slots'), hashtext(key))
    from (select unnest(${keys}::text[]) as key order by key) as sorted`.execute(db);
  if (slot && slot.key === key)
    await db.updateTable('stepwell.slots').set({ capacity: slot.capacity }).where('run', '=', run).execute();
  else await db.deleteFrom('stepwell.slots').where('run', '=', run).execute();
  return key;
}

/** Keys that are waited for and seem to have room. */
export async function listIdleKeys(
  db: Db,
  table: 'slots' | 'locks',
  limit: number,
  family: string | undefined,
): Promise<string[]> {
  const { rows } = await sql<{ key: string }>`
    select key from ${sql.id('stepwell', table)} where ${inFamily(family)} and ${table === 'locks' ? sql`held_by is null` : sql`true`} group by key
    having count(*) filter (where is_held) < max(capacity) filter (where not is_held) limit ${limit}`.execute(db);
  return rows.map(({ key }) => key);
}

/** A workflow's runs that hold a slot and that wait for one, over all its keys. */
export async function countSlots(db: Db, workflow: string): Promise<{ held: number; queued: number }> {
  const { rows } = await sql<{ held: number; queued: number }>`
    select count(*) filter (where is_held) as held, count(*) filter (where not is_held) as queued
    from stepwell.slots join stepwell.runs on runs.key = slots.run where workflow = ${workflow}`.execute(db);
  return rows[0] ?? { held: 0, queued: 0 };
}

export interface SlotWait {
  /** The child that has waited least, of those that wait for this key under this parent. */
  run: string;
  root: string;
  key: string;
  arrival: number;
  /** The runs above it and their locks, none of which can end or be given up before it. */
  above: string[];
  /** The runs that hold the key's slots. */
  holders: string[];
}

/** The keys of a run and of the runs above it, as an array of text. */
export const lineageOf = (run: string): RawBuilder<string[]> => sql`array(
  with recursive above (key) as (
    select ${sql.ref(run)} union all select parent from stepwell.runs join above using (key) where parent is not null
  )
  select key::text from above
)`;

/** Child runs that wait for a key without a free slot, while some run of their family holds a slot or a lock. */
export async function listSlotWaits(db: Db): Promise<SlotWait[]> {
  const { rows } = await sql<SlotWait>`
    with waiting as (
      select distinct on (slots.key, parent, holding::text) run, slots.root, slots.key, arrival, capacity, parent, holding
      from stepwell.slots join stepwell.runs on runs.key = run, lateral (select options -> 'holding' as holding) as given
      where not is_held and run <> slots.root
        and (holding is not null or slots.root in (select root from stepwell.slots where is_held))
      order by slots.key, parent, holding::text, arrival desc
    ), held as (select key, array_agg(run::text) as holders from stepwell.slots where is_held group by key)
    select run, root, key, arrival, holders,
      ${lineageOf('waiting.parent')} || array(select json_array_elements_text(holding)) as above
    from waiting join held using (key) where cardinality(holders) >= capacity`.execute(db);
  return rows;
}

/** The ids of some of the runs that hold the slots which this run waits for. Undefined where it waits for none. */
export async function listSlotHolders(db: Db, run: string): Promise<string[] | undefined> {
  const { rows } = await sql<{ holders: string[] }>`
    select array(
      select runs.id from stepwell.slots as held join stepwell.runs on runs.key = held.run
      where held.key = own.key and held.is_held order by arrival limit 5
    ) as holders from stepwell.slots as own where run = ${run} and not is_held`.execute(db);
  return rows[0]?.holders;
}
