import { setImmediate as endOfTurn } from 'node:timers/promises';

/** After actions have computed for this long, heartbeats and checkpoints have a turn. */
const SLICE_MS = 50;

/**
 * Starts actions one after the other. Tasks that are claimed together would otherwise go in lockstep, and each would
 * have made its result before the first could be set aside.
 */
export class Pacer {
  #sliceEndsAt: number | undefined;

  async turn(): Promise<void> {
    do await endOfTurn();
    while (performance.now() > (this.#sliceEndsAt ?? this.#beginSlice()));
  }

  #beginSlice(): number {
    setImmediate(() => {
      this.#sliceEndsAt = undefined;
    });
    this.#sliceEndsAt = performance.now() + SLICE_MS;
    return this.#sliceEndsAt;
  }
}
