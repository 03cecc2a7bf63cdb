import { checkEffectResult, checkIfEquals, storedOrDefault, type TableEffect } from '@stepwell/actions';
import { copy, type Limits, type Value, type ValueMap } from '@stepwell/expressions';

/** The store, in memory. */
export class Store {
  /** By the names that a test uses: `KEY`, or `COLLECTION/KEY` outside the default collection. */
  readonly named: ValueMap;
  /** By collection and key, because two places can have the same name. A deleted value is undefined. */
  readonly #written = new Map<string, Value | undefined>();

  constructor(
    private readonly given: ValueMap,
    private readonly limits: Limits,
  ) {
    this.named = new Map(given);
  }

  apply({ name: effect, args }: TableEffect): Value {
    if (!('collection' in args)) throw new Error(`${effect} needs a database`);
    const name = args.collection === 'default' ? args.key : `${args.collection}/${args.key}`;
    const place = JSON.stringify([args.collection, args.key]);
    const stored = this.#written.has(place) ? this.#written.get(place) : this.given.get(name);
    if (effect === 'store.set') checkIfEquals(args, stored);
    const result =
      effect === 'store.get'
        ? storedOrDefault(args, stored)
        : effect === 'store.set'
          ? args.value
          : stored !== undefined;
    checkEffectResult(result, this.limits);
    if (effect !== 'store.get') {
      const value = effect === 'store.set' ? copy(result) : undefined;
      this.#written.set(place, value);
      this.named.set(name, value ?? null);
    }
    return copy(result);
  }
}
