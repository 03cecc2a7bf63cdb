import { sql } from 'kysely';
import type { Db, EventRow } from '../tables/index.ts';

export type NewEvent = Omit<EventRow, 'id' | 'at' | 'bytes' | 'files' | 'heard'>;

export async function addEvent(db: Db, event: NewEvent): Promise<void> {
  await db
    .insertInto('stepwell.events')
    .values({ ...event, bytes: event.facts.length })
    .execute();
}

/** Gives the fingerprint that this id came with before, or undefined where the id is new. */
export async function addReceipt(db: Db, id: string, fingerprint: string): Promise<string | undefined> {
  const added = db
    .insertInto('stepwell.event_receipts')
    .values({ id, fingerprint })
    .onConflict((conflict) => conflict.doNothing());
  if (await added.returning('id').executeTakeFirst()) return undefined;
  const known = db.selectFrom('stepwell.event_receipts').select('fingerprint').where('id', '=', id);
  return (await known.executeTakeFirstOrThrow()).fingerprint;
}

export async function hasEvents(db: Db): Promise<boolean> {
  return (await db.selectFrom('stepwell.events').select('id').orderBy('id').limit(1).execute()).length > 0;
}

/**
 * Removes the oldest events and gives them, unless another transaction is doing that. There is no cursor, so an event
 * that commits after one with a higher id is not passed over.
 */
export async function takeEvents(db: Db, count: number, bytes: number): Promise<EventRow[]> {
  const lock = await sql`select where pg_try_advisory_xact_lock(hashtext('stepwell.events'))`.execute(db);
  if (lock.rows.length === 0) return [];
  const { rows } = await sql<EventRow>`
    delete from stepwell.events where id = any(array(
      select id from (
        select id, sum(bytes) over (order by id) - bytes as before from stepwell.events order by id limit ${count}
      ) as oldest where before < ${bytes}
    )) returning *`.execute(db);
  return rows.sort((a, b) => a.id - b.id);
}

/** False where the workflow has been started for this before. */
export async function recordFiring(db: Db, once: string, workflow: string): Promise<boolean> {
  const added = db
    .insertInto('stepwell.firings')
    .values({ once, workflow })
    .onConflict((conflict) => conflict.doNothing());
  return (await added.returning('once').execute()).length > 0;
}

/** Waits for a dispatch under way, and keeps others out until the transaction ends. */
export async function lockEvents(db: Db): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtext('stepwell.events'))`.execute(db);
}

/** Gives how many repeats a chain of triggers has had, after adding `more`. */
export async function countRepeats(db: Db, chain: string, more: number): Promise<number> {
  const query =
    more === 0
      ? sql<{ repeats: number }>`select repeats from stepwell.chains where id = ${chain}`
      : sql<{ repeats: number }>`
        insert into stepwell.chains (id, repeats) values (${chain}, ${more})
        on conflict (id) do update set repeats = chains.repeats + excluded.repeats, at = now() returning repeats`;
  return (await query.execute(db)).rows[0]?.repeats ?? 0;
}
