import type { Limits } from '@stepwell/expressions';
import type { Program } from '@stepwell/language';
import type { State } from '@stepwell/machine';
import type { OpenRun } from '@stepwell/store';
import { LRUCache } from 'lru-cache';

export interface Root {
  readonly row: OpenRun;
  readonly program: Program;
  /** How many checkpoints in a row this process has made of it, with no other's between them. */
  readonly streak: number;
}

export interface Versioned {
  readonly state: State;
  readonly version: number;
  /** Of a root run: its row as it was committed with this state. */
  readonly root?: Root;
}

const MAX_RUNS = 20_000;
/** Room beside the largest state that a run may have. */
const SPARE_BYTES = 512 * 1024 * 1024;
const IDLE_MS = 10 * 60_000;

/** Recent states, each exactly as it was committed at its version. */
export class StateCache {
  readonly #states: LRUCache<string, Versioned>;

  constructor(limits: Limits) {
    const maxSize = limits.variablesBytes + SPARE_BYTES;
    // With `max`, each time that the cache became empty would cost as much as clearing a full one.
    this.#states = new LRUCache({
      maxSize,
      sizeCalculation: ({ state }) => Math.max(state.bytes, Math.ceil(maxSize / MAX_RUNS)),
      ttl: IDLE_MS,
      // Otherwise each reading of the clock sets a timer.
      ttlResolution: 0,
    });
  }

  /** A state leaves the cache while a checkpoint changes it, so one that does not commit leaves no trace. */
  take(run: string): Versioned | undefined {
    const cached = this.#states.get(run);
    this.#states.delete(run);
    return cached;
  }

  peek(run: string): Versioned | undefined {
    return this.#states.peek(run);
  }

  put(run: string, committed: Versioned): void {
    this.#states.set(run, committed);
  }

  /** Lets go of runs that other workers have long since finished. */
  sweep(): void {
    this.#states.purgeStale();
  }
}
