import type { Command, ItemChange } from '@stepwell/machine';
import type { Spot } from '../selector.ts';

/** Its `step` is its fan-out, and its `item` its key. */
export type Item = Spot & Omit<ItemChange, 'parkedJson'> & { readonly fork: number };

/** One run's ledger. */
export class Items {
  readonly #byId = new Map<number, Item>();

  get all(): Item[] {
    return [...this.#byId.values()];
  }

  list(
    { fork, from, to, keys, within, stage, isItem, state }: Extract<Command, { kind: 'listItems' }>,
    spot: Spot,
  ): void {
    for (let index = from; isItem && index < to; index += 1) {
      const key = keys?.[index - from] ?? String(index);
      const [id, item] = [fork + index, within === null ? key : `${within}/${key}`];
      this.#byId.set(id, { ...spot, item, id, fork, stage, state: state ?? 'pending', attempts: 0 });
    }
  }

  change({ id, state, stage, attempts, failure, resultJson }: ItemChange): void {
    const item = this.#byId.get(id);
    if (!item) return;
    this.#byId.set(id, {
      ...item,
      state,
      stage: stage ?? item.stage,
      attempts: attempts ?? item.attempts,
      failure,
      resultJson,
    });
  }

  resultOf(id: number): string {
    return this.#byId.get(id)?.resultJson ?? 'null';
  }

  move({ fork, from, to = Number.POSITIVE_INFINITY, was, state }: Extract<Command, { kind: 'moveItems' }>): void {
    for (let item = this.#byId.get(from); item?.fork === fork && item.id < to; item = this.#byId.get(item.id + 1)) {
      if (item.state === was) this.#byId.set(item.id, { ...item, state });
    }
  }
}
