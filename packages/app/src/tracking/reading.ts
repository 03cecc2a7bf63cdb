import * as store from '@stepwell/store';
import { type Ledger, notFound } from './ledger.ts';
import * as views from './views.ts';

/** An item as an operator sees it. */
export interface PlacedItem extends views.Item {
  readonly module: string;
  /** The queue that brought it to its stage, and its entry there now. Without an entry it exists only in the ledger. */
  readonly queueName: string | null;
  readonly queueEntry: store.QueueItemState | null;
}

export async function withQueueEntries(db: store.Db, rows: readonly store.TrackedItemRow[]): Promise<PlacedItem[]> {
  const entries = await store.readQueueEntries(db, rows);
  return rows.map((row) => ({
    ...views.toItem(row),
    module: row.module,
    queueName: row.queue,
    queueEntry: entries.get(row.id) ?? null,
  }));
}

export async function getItem({ engine }: Ledger, id: string): Promise<store.TrackedItemRow> {
  return (await store.findTrackedItem(engine.db, { id })) ?? notFound(`item "${id}"`);
}

export async function getRun({ engine }: Ledger, id: string): Promise<views.Run> {
  return views.toRun((await store.findTrackedRun(engine.db, id)) ?? notFound(`run "${id}"`));
}
