import { type Engine, settlesWithin } from '@stepwell/engine';
import { type RunAnswer, readHaveEnded } from '@stepwell/store';

/** A notice can be lost, so Postgres is asked this often too. */
const POLL_MS = 1000;

/** Hears of the ends of some runs, from when it is made until it is closed. */
export class Endings {
  /** Of the last run that has ended, where this process's checkpoint could give it. */
  answer: RunAnswer | undefined;
  readonly #open: Set<string>;
  readonly #allEnded: Promise<void>;
  #listeners: (() => void)[] = [];

  constructor(
    private readonly engine: Engine,
    ids: readonly string[],
  ) {
    this.#open = new Set(ids);
    this.#allEnded = new Promise((wake) => {
      this.#listeners = Array.from(this.#open, (id) =>
        engine.notices.on(`ended ${id}`, (answer) => {
          if (!this.#open.delete(id)) return;
          this.answer = answer;
          if (this.#open.size === 0) wake();
        }),
      );
    });
  }

  /**
   * Waits until all of the runs have ended or one is missing, but no longer than `waitMs`, or than a poll after `signal`.
   * `areNew` says that they were stored after this began to listen, which saves the first look.
   */
  async wait(waitMs: number, signal?: AbortSignal, areNew = false): Promise<void> {
    const [open, giveUpAt] = [this.#open, performance.now() + waitMs];
    for (let looks = !areNew; open.size > 0; looks = true) {
      const asked = [...open];
      const found = looks ? await readHaveEnded(this.engine.db, asked) : undefined;
      if (found && found.length < asked.length) return;
      for (const { id, has_ended } of found ?? []) if (has_ended) open.delete(id);
      if (open.size > 0) await settlesWithin(Math.min(POLL_MS, giveUpAt - performance.now()), this.#allEnded);
      if (performance.now() >= giveUpAt || signal?.aborted) return;
    }
  }

  close(): void {
    for (const stopListening of this.#listeners) stopListening();
  }
}

export async function awaitEnds(
  engine: Engine,
  ids: readonly string[],
  waitMs: number,
  signal?: AbortSignal,
): Promise<void> {
  if (waitMs <= 0) return;
  const endings = new Endings(engine, ids);
  await endings.wait(waitMs, signal).finally(() => endings.close());
}
