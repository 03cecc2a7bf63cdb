import { setImmediate as endOfTurn } from 'node:timers/promises';

const MAX_ITEMS = 1000;
const MAX_BYTES = 32 * 1024 * 1024;

interface Waiting<Item, Result> {
  readonly item: Item;
  readonly bytes: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Takes the waiting items that fit into the batch, in order and as far as it has room. */
export type Gather<Item> = (fits: (item: Item) => boolean) => Item[];

/** Group commit: an item goes at once when nothing is in flight, and otherwise with all that arrive meanwhile. */
export class Batcher<Item, Result> {
  #waiting: Waiting<Item, Result>[] = [];
  #isDraining = false;

  /** Every item of a batch gets that batch's result. A sender that has had to wait can `gather` those that have arrived since. */
  constructor(private readonly send: (items: Item[], gather: Gather<Item>) => Promise<Result>) {}

  add(item: Item, bytes = 0): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ item, bytes, resolve, reject });
      if (!this.#isDraining) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    this.#isDraining = true;
    while (this.#waiting.length > 0) {
      await endOfTurn();
      const batch: Waiting<Item, Result>[] = [];
      const gather: Gather<Item> = (fits) => this.#take(batch, fits);
      try {
        const result = await this.send(
          gather(() => true),
          gather,
        );
        for (const { resolve } of batch) resolve(result);
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#isDraining = false;
  }

  #take(batch: Waiting<Item, Result>[], fits: (item: Item) => boolean): Item[] {
    const before = batch.length;
    const passed: Waiting<Item, Result>[] = [];
    let bytes = batch.reduce((sum, one) => sum + one.bytes, 0);
    let seen = 0;
    for (const one of this.#waiting) {
      if (batch.length >= MAX_ITEMS || (batch.length > 0 && bytes + one.bytes > MAX_BYTES)) break;
      seen += 1;
      if (fits(one.item)) {
        batch.push(one);
        bytes += one.bytes;
      } else passed.push(one);
    }
    this.#waiting = passed.concat(this.#waiting.slice(seen));
    return batch.slice(before).map(({ item }) => item);
  }
}
