import { listClaims } from '@stepwell/store';
import type { Engine } from '../engine.ts';
import type { Offer } from './offers.ts';

export interface Attempt {
  readonly claim: string;
  /** Present where a checkpoint is to claim its task. */
  readonly offer: Offer | undefined;
  readonly abort: AbortController;
  isClaimed: boolean;
}

/** One worker's attempts, each from before its claim is sent until after its outcome is committed. */
export class Attempts {
  readonly #byClaim = new Map<string, Attempt>();
  #listening: { id: string; stop(): void } | undefined;

  constructor(private readonly engine: Engine) {}

  hold(claim: string, offer?: Offer): Attempt {
    const attempt = { claim, offer, abort: new AbortController(), isClaimed: false };
    this.#byClaim.set(claim, attempt);
    return attempt;
  }

  release({ claim, offer }: Attempt): void {
    if (this.#byClaim.delete(claim)) offer?.job?.acknowledge();
  }

  abortAll(): void {
    for (const { abort } of this.#byClaim.values()) abort.abort();
  }

  /** Makes the worker with this id and Postgres agree on what it holds, now and whenever one of its tasks is cancelled. */
  async audit(id: string): Promise<void> {
    const { db, checkpointer, notices } = this.engine;
    if (this.#listening?.id !== id) {
      this.stopListening();
      // If an audit fails after a notice, the next regular one fails too and reports it.
      this.#listening = { id, stop: notices.on(`cancelled on ${id}`, () => this.audit(id).catch(() => {})) };
    }

    const claimed = [...this.#byClaim.values()].filter(({ isClaimed }) => isClaimed);
    const stored = new Map((await listClaims(db, id)).map((row) => [row.claim, row]));
    for (const { claim, abort } of claimed) if (!stored.has(claim)) abort.abort();
    for (const { is_cancelled, ...claim } of stored.values()) {
      const attempt = this.#byClaim.get(claim.claim);
      if (attempt && is_cancelled) attempt.abort.abort();
      // The answer to this claim was lost on the way, or the attempt has just ended, and then this changes nothing.
      if (!attempt)
        void checkpointer.tryToRecord({ ...claim, kind: 'report', report: { kind: 'lost', isCrash: false } });
    }
  }

  stopListening(): void {
    this.#listening?.stop();
  }
}
