// Most of a scheduler's loops have nothing to do most of the time. They wait here, so that one statement looks for them all.
import { EventEmitter, once } from 'node:events';
import { type Db, type Pending, readPending } from '@stepwell/store';

const FRESH_MS = 1000;
/** A look that takes this long may be stuck behind one table's lock, so each loop then looks for itself. */
const STUCK_MS = 3000;

export class Lookout {
  readonly #looks = new EventEmitter().setMaxListeners(0);
  /** The last two, so that a loop also sees its work come to an end. */
  #seen: Pending[] = [];
  #lookedAt = Number.NEGATIVE_INFINITY;
  #isStuck = false;
  readonly #watchdog = setTimeout(() => this.#noteLook(true), STUCK_MS).unref();

  constructor(
    private readonly db: Db,
    private readonly stopped: AbortSignal,
  ) {}

  async look(): Promise<void> {
    this.#seen = [await readPending(this.db), ...this.#seen.slice(0, 1)];
    this.#lookedAt = performance.now();
    this.#watchdog.refresh();
    this.#noteLook(false);
  }

  #noteLook(isStuck: boolean): void {
    this.#isStuck = isStuck;
    this.#looks.emit('look');
  }

  /** Whether a recent look has found no such work. */
  rulesOut(sign: keyof Pending): boolean {
    return performance.now() - this.#lookedAt < FRESH_MS && !this.#seen[0]?.[sign];
  }

  /** Gives `work` as it waits for a sign that it is needed. That rejects once the scheduler is stopped. */
  when<T>(sign: keyof Pending, work: () => Promise<T>): () => Promise<T> {
    return async () => {
      while (!this.#isStuck && !this.#seen.some((pending) => pending[sign]))
        await once(this.#looks, 'look', { signal: this.stopped });
      return work();
    };
  }
}
