import type { Limits } from '@stepwell/expressions';
import type { State } from '@stepwell/machine';
import { LRUCache } from 'lru-cache';

export interface Versioned {
  readonly state: State;
  readonly version: number;
}

const MAX_RUNS = 20_000;
/** Room beside the largest state that a run may have. */
const SPARE_BYTES = 512 * 1024 * 1024;
const IDLE_MS = 10 * 60_000;

/** Recent states, each exactly as it was committed at its version. */
export class StateCache {
  readonly #states: LRUCache<string, Versioned>;

  constructor(limits: Limits) {
    this.#states = new LRUCache({
      max: MAX_RUNS,
      maxSize: limits.variablesBytes + SPARE_BYTES,
      sizeCalculation: ({ state }) => state.bytes + 1,
      ttl: IDLE_MS,
    });
  }

  /** A state leaves the cache while a checkpoint changes it, so one that does not commit leaves no trace. */
  take(run: string): Versioned | undefined {
    const cached = this.#states.get(run);
    this.#states.delete(run);
    return cached;
  }

  put(run: string, committed: Versioned): void {
    this.#states.set(run, committed);
  }

  /** Lets go of runs that other workers have long since finished. */
  sweep(): void {
    this.#states.purgeStale();
  }
}
