import { type Engine, lastErrorOf } from '@stepwell/engine';
import * as store from '@stepwell/store';

export interface QueueItemView {
  readonly id: string;
  readonly state: store.QueueItemState;
  readonly priority: number;
  readonly group: string | null;
  readonly attempts: number;
  readonly maxRetries: number;
  readonly enqueuedAt: string;
  readonly lastAttemptAt: string | null;
  readonly lastError: string | null;
  readonly deadLetterId: string | null;
  readonly deadLetteredAt: string | null;
  /** The run that holds it, or that has the log of its last attempt. */
  readonly run: string | null;
  readonly dataJson: string;
}

export interface QueueItemPage {
  readonly data: QueueItemView[];
  readonly next: string | null;
}

/** A page of large items is shorter than `limit`, and a queue that does not exist is empty. */
export async function readQueuePage(
  { db, limits }: Engine,
  queue: string,
  state: store.QueueItemState,
  cursor: string | null,
  limit: number,
): Promise<QueueItemPage> {
  const [priority = 0, position = 0] = cursor?.split('.').map(Number) ?? [];
  const page = { after: cursor ? { priority, position } : undefined, limit, maxBytes: limits.valueBytes };
  const { items, hasMore } = await store.listQueueItems(db, queue, state, page);
  const last = items.at(-1);
  return { data: items.map(toView), next: hasMore && last ? `${last.priority}.${last.position}` : null };
}

function toView(row: store.ListedQueueItem): QueueItemView {
  return {
    id: row.id,
    state: row.state,
    priority: row.priority,
    group: row.group_key || null,
    attempts: row.attempts,
    maxRetries: row.max_retries,
    enqueuedAt: row.enqueued_at.toISOString(),
    lastAttemptAt: row.last_attempt_at?.toISOString() ?? null,
    lastError: lastErrorOf(row),
    deadLetterId: row.state === 'dead' ? row.ticket : null,
    deadLetteredAt: row.dead_at?.toISOString() ?? null,
    run: row.run_id,
    dataJson: row.data,
  };
}
