import { settlesWithin } from '../waiting.ts';

/** How long a suspect waits for the one before it. Its job is then dropped, and the reconciler offers it again. */
const SUSPECT_PATIENCE_MS = 3000;
/** How long other tasks stand back for a suspect that has just started. */
const STAND_BACK_MS = 5000;

/** Lets at most `capacity` through at once, in the order in which they asked. */
class Turnstile {
  readonly #waiting = new Set<() => void>();

  constructor(private capacity: number) {}

  /** Says whether it got through; without `withinMs` it always does. */
  enter(withinMs?: number): Promise<boolean> {
    if (this.capacity > 0) {
      this.capacity -= 1;
      return Promise.resolve(true);
    }
    return new Promise((resolve) => {
      const admit = (): void => resolve(true);
      this.#waiting.add(admit);
      if (withinMs !== undefined) setTimeout(() => this.#waiting.delete(admit) && resolve(false), withinMs).unref();
    });
  }

  leave(): void {
    const [next] = this.#waiting;
    if (next && this.#waiting.delete(next)) next();
    else this.capacity += 1;
  }
}

/**
 * Bounds a worker's attempts. Suspects, which may be what keeps killing workers, run one at a time, so that the guilty one
 * uses up no other's crashes. They never wait for other tasks, and hold them up only briefly, so no long step stalls a worker.
 */
export class Gate {
  readonly #slots: Turnstile;
  readonly #suspects = new Turnstile(1);
  #standingBack: Promise<unknown> | undefined;

  constructor(capacity: number) {
    this.#slots = new Turnstile(capacity);
  }

  async through(isSuspect: boolean, work: () => Promise<void>): Promise<void> {
    if (!isSuspect) {
      await this.#standingBack;
      return this.#inSlot(work);
    }
    if (!(await this.#suspects.enter(SUSPECT_PATIENCE_MS))) return;
    const worked = this.#inSlot(work).finally(() => this.#suspects.leave());
    this.#standingBack = settlesWithin(STAND_BACK_MS, worked);
    return worked;
  }

  async #inSlot(work: () => Promise<void>): Promise<void> {
    await this.#slots.enter();
    await work().finally(() => this.#slots.leave());
  }
}
