import { settlesWithin } from '../waiting.ts';

/** A result takes several times its JSON in memory on its way to Postgres. */
const BUDGET_BYTES = 64 * 1024 * 1024;
const SMALL_BYTES = 256 * 1024;
/** How long other attempts wait for the size of a step's first result. */
const FIRST_LOOK_MS = 20;

/** Bounds the results that a worker holds. An attempt reserves what its step gave lately, from its start until its checkpoint. */
export class ResultBudget {
  readonly #expected = new WeakMap<object, number | Promise<unknown>>();
  readonly #waiting: { readonly step: object; admit(bytes: number): void }[] = [];
  #reserved = 0;

  /** `work` says how large the result is as soon as it knows. */
  async through(step: object, work: (tell: (bytes: number) => void) => Promise<void>): Promise<void> {
    let onTold = (): void => {};
    const expected = this.#expected.get(step);
    if (expected === undefined)
      this.#expected.set(
        step,
        settlesWithin(
          FIRST_LOOK_MS,
          new Promise<void>((resolve) => {
            onTold = resolve;
          }),
        ),
      );
    else if (typeof expected !== 'number') await expected;

    let own = this.#bytesOf(step) > SMALL_BYTES ? await this.#reserve(step) : 0;
    const hold = (bytes: number): void => {
      this.#reserved += bytes - own;
      own = bytes;
      this.#admit();
    };
    try {
      await work((bytes) => {
        // One small result, or a failure, says little about the next.
        this.#expected.set(step, Math.max(bytes, this.#bytesOf(step) * 0.75));
        onTold();
        hold(bytes);
      });
    } finally {
      hold(0);
    }
  }

  #bytesOf(step: object): number {
    const expected = this.#expected.get(step);
    return typeof expected === 'number' ? expected : 0;
  }

  #reserve(step: object): Promise<number> {
    return new Promise((admit) => {
      this.#waiting.push({ step, admit });
      this.#admit();
    });
  }

  #admit(): void {
    for (let [next] = this.#waiting; next && this.#reserved < BUDGET_BYTES; [next] = this.#waiting) {
      const bytes = this.#bytesOf(next.step);
      this.#waiting.shift();
      this.#reserved += bytes;
      next.admit(bytes);
    }
  }
}
