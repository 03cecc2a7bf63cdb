import { fields, QUEUE_ITEM_STATES, type QueueItemView } from '@stepwell/contract';
import { type Engine, lastErrorOf } from '@stepwell/engine';
import { checkLimit, checkLists, decode, ValueError } from '@stepwell/expressions';
import { RawJson } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import { check } from '../input.ts';
import type { ItemSource } from '../ledger/item-source.ts';
import { onePage } from '../pages.ts';

export type QueueItem = QueueItemView & { readonly data: RawJson };

function toView(row: store.ListedQueueItem): QueueItem {
  return {
    ...{ id: row.id, state: row.state, priority: row.priority, group: row.group_key || null },
    ...{ attempts: row.attempts, maxRetries: row.max_retries, enqueuedAt: row.enqueued_at.toISOString() },
    lastAttemptAt: row.last_attempt_at?.toISOString() ?? null,
    lastError: lastErrorOf(row),
    deadLetterId: row.state === 'dead' ? row.ticket : null,
    deadLetteredAt: row.dead_at?.toISOString() ?? null,
    run: row.run_id,
    data: new RawJson(row.data),
  };
}

/** Without a state, it gives the pending items. A page of large items is shorter than its limit. */
export function itemsOfQueue({ db, limits }: Engine, queue: string, id?: string): ItemSource<QueueItem> {
  return {
    async read({ state: wanted = 'pending', cursor, limit }) {
      const state = QUEUE_ITEM_STATES.find((known) => known === wanted);
      if (!state) return onePage([]);
      const [priority = 0, position = 0] = check('cursor', fields.queueCursor, cursor)?.split('.').map(Number) ?? [];
      const page = { after: cursor ? { priority, position } : undefined, id, limit, maxBytes: limits.valueBytes };
      const { items, hasMore } = await store.listQueueItems(db, queue, state, page);
      const last = items.at(-1);
      return { data: items.map(toView), next: hasMore && last ? `${last.priority}.${last.position}` : null };
    },
    summarise: ({ id, state, attempts, lastError: error, run, ...item }) => ({
      ...{ id, key: id, stage: queue, state, attempts, error, run },
      updatedAt: item.deadLetteredAt ?? item.lastAttemptAt ?? item.enqueuedAt,
    }),
  };
}

export async function enqueue(
  { db, limits, notices }: Engine,
  item: store.NewQueueItem,
): Promise<{ id: string; isAdded: boolean }> {
  try {
    checkLimit(limits, 'valueBytes', Buffer.byteLength(item.dataJson), "the item's data");
    checkLists(decode(item.dataJson), limits);
  } catch (error) {
    throw error instanceof ValueError ? new store.QueueError(error.message) : error;
  }
  const receipt = await store.enqueueItem(db, item);
  await notices.send(['queues']);
  return receipt;
}
