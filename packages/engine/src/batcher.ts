import { setImmediate as endOfTurn } from 'node:timers/promises';

const MAX_ITEMS = 1000;
const MAX_BYTES = 32 * 1024 * 1024;

interface Waiting<Item, Result> {
  readonly item: Item;
  readonly bytes: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Group commit: an item goes at once when nothing is in flight, and otherwise with all that arrive meanwhile. */
export class Batcher<Item, Result> {
  readonly #waiting: Waiting<Item, Result>[] = [];
  #isDraining = false;

  /** Every item of a batch gets that batch's result. */
  constructor(
    private readonly send: (items: Item[]) => Promise<Result>,
    private readonly maxItems: () => number = () => MAX_ITEMS,
  ) {}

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
      const batch = this.#take();
      try {
        const result = await this.send(batch.map(({ item }) => item));
        for (const { resolve } of batch) resolve(result);
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#isDraining = false;
  }

  #take(): Waiting<Item, Result>[] {
    let bytes = 0;
    const most = Math.min(this.maxItems(), MAX_ITEMS);
    const end = this.#waiting.findIndex((one, index) => {
      bytes += one.bytes;
      return index >= most || (index > 0 && bytes > MAX_BYTES);
    });
    return this.#waiting.splice(0, end < 0 ? this.#waiting.length : end);
  }
}
