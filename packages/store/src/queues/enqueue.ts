import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import type { Db, Json } from '../tables/index.ts';

/** What was asked of a queue cannot be done, and nothing has changed. */
export class QueueError extends Error {
  override readonly name = 'QueueError';
}

export interface NewQueueItem {
  readonly queue: string;
  readonly dataJson: Json;
  /** 0 is low, 1 the default and 2 high. */
  readonly priority?: number;
  /** How many attempts it has in all; 3 by default. */
  readonly maxRetries?: number;
  readonly group?: string;
  readonly id?: string;
}

const MAX_NAME_BYTES = 500;
const MAX_ATTEMPTS = 1_000_000;

export const QUEUE_NAME_RULE = `must be text of 1 to ${MAX_NAME_BYTES} bytes, without control characters`;

export function isQueueName(name: unknown): name is string {
  return typeof name === 'string' && /^[^\p{Cc}\p{Cs}]+$/u.test(name) && Buffer.byteLength(name) <= MAX_NAME_BYTES;
}

function checkQueueName(name: unknown, what = "a queue's name"): string {
  if (isQueueName(name)) return name;
  throw new QueueError(`${what} ${QUEUE_NAME_RULE}`);
}

function checkQueueItem({ queue, priority = 1, maxRetries = 3, group = '' }: Omit<NewQueueItem, 'dataJson'>) {
  checkQueueName(queue);
  // No pool can be declared for such a name, so its items would wait for ever.
  if (queue !== queue.trim()) throw new QueueError("a queue's name must not begin or end with a space");
  if (group !== '') checkQueueName(group, '"group"');
  if (![0, 1, 2].includes(priority)) throw new QueueError('"priority" must be 0 (low), 1 or 2 (high)');
  if (!Number.isInteger(maxRetries) || maxRetries < 0 || maxRetries > MAX_ATTEMPTS) {
    throw new QueueError(`"maxRetries" must be a whole number from 0 to ${MAX_ATTEMPTS}`);
  }
  return { queue, priority, maxRetries, group };
}

/**
 * An id that is pending or checked out is not added again; a dead letter with it gives way to the new item.
 * Send the notice `queues` after the commit, or pools find the item only at their next poll.
 */
export async function enqueueItem(db: Db, item: NewQueueItem): Promise<{ id: string; isAdded: boolean }> {
  const { queue, priority, maxRetries, group } = checkQueueItem(item);
  const id = checkQueueName(item.id ?? randomUUID().replaceAll('-', ''), "an item's id");
  const { rows } = await sql`
    insert into stepwell.queue_items as item (queue, id, priority, group_key, max_retries, data)
    values (${queue}, ${id}, ${priority}, ${group}, ${maxRetries}, ${item.dataJson})
    on conflict (queue, id) do update set
      (priority, group_key, max_retries, data, position, enqueued_at) = (excluded.priority, excluded.group_key,
        excluded.max_retries, excluded.data, excluded.position, excluded.enqueued_at),
      state = 'pending', attempts = 0, ticket = null, run = null, last_attempt_at = null, dead_at = null,
      last_error = null
    where item.state = 'dead' returning id`.execute(db);
  return { id, isAdded: rows.length > 0 };
}
