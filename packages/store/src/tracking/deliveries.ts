// The queue entries of tracked items, and what it takes to queue an item again.
import { sql } from 'kysely';
import type { Db, Json, QueueItemState, TrackedItemRow } from '../tables/index.ts';

export async function saveDelivery(db: Db, item: string, delivery: Json): Promise<void> {
  const insert = db.insertInto('stepwell.tracked_deliveries').values({ item, delivery });
  await insert.onConflict((conflict) => conflict.column('item').doUpdateSet({ delivery })).execute();
}

export async function readDelivery(db: Db, item: string): Promise<Json> {
  const query = db.selectFrom('stepwell.tracked_deliveries').select('delivery').where('item', '=', item);
  return (await query.executeTakeFirstOrThrow()).delivery;
}

/** By item id, for those that their queue still holds. */
export async function readQueueEntries(db: Db, items: readonly TrackedItemRow[]): Promise<Map<string, QueueItemState>> {
  const { rows } = await sql<{ id: string; state: QueueItemState }>`
    select id, state from stepwell.queue_items
    join unnest(${items.map(({ queue }) => queue)}::text[], ${items.map(({ id }) => id)}::text[]) as given (queue, id)
    using (queue, id)`.execute(db);
  return new Map(rows.map(({ id, state }) => [id, state]));
}

/** An entry that a worker has checked out stays. */
export async function withdrawQueueEntry(db: Db, { queue, id }: TrackedItemRow): Promise<void> {
  await sql`delete from stepwell.queue_items where queue = ${queue} and id = ${id} and state = 'pending'`.execute(db);
}
