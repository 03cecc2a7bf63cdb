import { parseExact, stringifyExact } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import type { Installation } from '../context.ts';
import { addEvent, type NewEvent, type Row } from './change.ts';
import { type NewItem, writeItem } from './items.ts';
import { rulesOf } from './rules.ts';
import { type Event, type Item, toEvent, toItem } from './views.ts';

interface Delivery {
  readonly payload?: unknown;
  readonly queue?: Pick<store.NewQueueItem, 'priority' | 'maxRetries' | 'group'>;
}

export interface Enqueuing extends Delivery {
  readonly queueName: string;
  readonly item: NewItem;
  readonly event?: Partial<NewEvent>;
}

/** The queue's entry has the item's id, so a queue holds an item once. */
async function deliver(db: store.Db, row: Row, queueName: string, { payload = null, queue }: Delivery): Promise<void> {
  const { id, workflowName, itemKey, itemType, runId, stage, state, priority, attemptCount, maxAttempts } = toItem(row);
  const identity = { itemId: id, workflowName, itemKey, itemType, runId };
  const envelope = { version: 1, ...identity, stage, state, priority, attemptCount, maxAttempts, payload };
  await store.enqueueItem(db, { ...queue, queue: queueName, id, dataJson: stringifyExact(envelope) });
}

/** The item, its queue entry and its event are stored together or not at all. */
export async function enqueueTracked(
  installation: Installation,
  { queueName, item: given, event, ...delivery }: Enqueuing,
): Promise<{ queueName: string; item: Item; event: Event }> {
  const { db, notices } = installation.engine;
  const stored = await db.transaction().execute(async (transaction) => {
    const now = await store.readClock(transaction);
    const item = await writeItem(transaction, rulesOf(installation), given, now, queueName);
    await deliver(transaction, item, queueName, delivery);
    await store.saveDelivery(transaction, item.id, stringifyExact(delivery));
    const told = {
      eventType: event?.eventType ?? 'enqueued',
      idempotencyKey: event?.idempotencyKey ?? `workflow.enqueue:${queueName}:${item.id}`,
      metadata: event?.metadata ?? { queueName },
      ...{ message: event?.message, stage: item.stage, state: item.state },
    };
    return { queueName, item: toItem(item), event: toEvent(await addEvent(transaction, item, told, now)) };
  });
  await notices.send(['queues']);
  return stored;
}

/** Puts an item back in the queue that it came through, with its last payload. */
export async function redeliver(db: store.Db, item: Row): Promise<void> {
  if (item.queue !== null) await deliver(db, item, item.queue, parseExact(await store.readDelivery(db, item.id)));
}
