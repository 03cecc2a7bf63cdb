// The queue entries of tracked items, and what it takes to queue an item again.
import { sql } from 'kysely';
import { matching } from '../sql/conditions.ts';
import type { Db, Json, QueueItemState, TrackedItemRow, TrackedScope } from '../tables/index.ts';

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

/**
 * The script that is working on an item. That is the run that has its entry checked out, or else the owner of its live
 * lease, unless the owner is a run that has ended.
 */
export async function findTrackedHolder(db: Db, item: TrackedItemRow): Promise<{ run: string | null } | undefined> {
  const { rows } = await sql<{ run: string | null }>`
    select runs.id as run, 1 as rank from stepwell.queue_items as entry left join stepwell.runs on runs.key = entry.run
    where (entry.queue, entry.id) = (${item.queue}, ${item.id}) and entry.state = 'checked_out'
    union all
    select runs.id, 2 from stepwell.tracked_items as item left join stepwell.runs on runs.id = item.lease_owner
    where item.id = ${item.id} and lease_expires_at > now() and runs.finished_at is null
    order by rank limit 1`.execute(db);
  return rows[0] && { run: rows[0].run };
}

/** By stage, the completed items whose script has not ended yet, and so may still send them on. */
export async function countFinishing(db: Db, { workflow, run }: TrackedScope): Promise<Map<string, number>> {
  const { rows } = await sql<{ stage: string; count: number }>`
    select stage, count(*) as count from stepwell.queue_items as entry join stepwell.tracked_items as item using (queue, id)
    where queue = any(array(select distinct queue from stepwell.tracked_totals where ${matching({ workflow, run })}))
      and entry.state = 'checked_out' and item.state = 'completed' and ${matching({ workflow, 'item.run': run })}
    group by stage`.execute(db);
  return new Map(rows.map(({ stage, count }) => [stage, count]));
}

/** An entry in any other state stays. */
export async function withdrawQueueEntry(
  db: Db,
  { queue, id }: TrackedItemRow,
  states: readonly QueueItemState[] = ['pending'],
): Promise<void> {
  const entry = db.deleteFrom('stepwell.queue_items').where('queue', '=', queue).where('id', '=', id);
  await entry.where('state', 'in', states).execute();
}
