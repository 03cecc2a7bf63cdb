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

/** The state of each item's queue entry, by item id. Items that their queue no longer holds are left out. */
export async function readQueueEntries(db: Db, items: readonly TrackedItemRow[]): Promise<Map<string, QueueItemState>> {
  const { rows } = await sql<{ id: string; state: QueueItemState }>`
    select id, state from stepwell.queue_items
    join unnest(${items.map(({ queue }) => queue)}::text[], ${items.map(({ id }) => id)}::text[]) as given (queue, id)
    using (queue, id)`.execute(db);
  return new Map(rows.map(({ id, state }) => [id, state]));
}

/** An entry that a worker has checked out stays. */
export async function withdrawQueueEntry(db: Db, { queue, id }: TrackedItemRow): Promise<void> {
  const entry = db.deleteFrom('stepwell.queue_items').where('queue', '=', queue).where('id', '=', id);
  await entry.where('state', '=', 'pending').execute();
}
