import type { Engine } from '@stepwell/engine';
import { checkLimit, checkLists, decode, ValueError } from '@stepwell/expressions';
import * as store from '@stepwell/store';
import { NotFound } from '../not-found.ts';
import { type QueueItemPage, readQueuePage } from './items.ts';
import { describeQueues, type QueueView } from './status.ts';

/** Reads and steers the shared queues. Every argument and result is plain JSON. */
export class Queues {
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  list(): Promise<QueueView[]> {
    return describeQueues(this.#engine);
  }

  async get(name: string): Promise<QueueView> {
    const queue = (await this.list()).find((one) => one.name === name);
    if (queue) return queue;
    throw new NotFound(`There is no queue "${name}".`);
  }

  async items(name: string, state: store.QueueItemState, cursor: string | null, limit: number): Promise<QueueItemPage> {
    await this.get(name);
    return readQueuePage(this.#engine, name, state, cursor, limit);
  }

  async enqueue(item: store.NewQueueItem): Promise<{ id: string; isAdded: boolean }> {
    const { db, limits } = this.#engine;
    try {
      checkLimit(limits, 'valueBytes', Buffer.byteLength(item.dataJson), "the item's data");
      checkLists(decode(item.dataJson), limits);
    } catch (error) {
      throw error instanceof ValueError ? new store.QueueError(error.message) : error;
    }
    return this.#wakingPools(store.enqueueItem(db, item));
  }

  /** One queue's pool, or without a name all. Once this resolves no item starts; those under way finish. */
  async pause(name: string | null): Promise<void> {
    if (name !== null) await this.get(name);
    await store.setPaused(this.#engine.db, true, name ?? undefined);
  }

  /** It also restarts declared pools that a script has stopped. */
  async resume(name: string | null): Promise<void> {
    const { db } = this.#engine;
    if (name !== null) await this.get(name);
    await store.restartPools(db, name ?? undefined);
    await this.#wakingPools(store.setPaused(db, false, name ?? undefined));
  }

  /** One dead letter, or without an id all of the queue's. Counts them. */
  async retry(name: string, deadLetterId: string | null): Promise<number> {
    await this.get(name);
    const chosen = { queue: name, ticket: deadLetterId ?? undefined };
    const count = await this.#wakingPools(store.retryDeadLetters(this.#engine.db, chosen));
    if (count > 0 || deadLetterId === null) return count;
    throw new NotFound(`The queue "${name}" has no dead letter "${deadLetterId}".`);
  }

  async clear(name: string): Promise<number> {
    await this.get(name);
    return store.clearQueue(this.#engine.db, name);
  }

  async #wakingPools<T>(change: Promise<T>): Promise<T> {
    const result = await change;
    await this.#engine.notices.send(['queues']);
    return result;
  }
}
