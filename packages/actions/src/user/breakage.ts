/** Ends the wait for a user's code from outside it. Node makes an `AbortSignal` too slowly for each attempt to have a second one. */
export class Breakage {
  readonly #controller = new AbortController();
  #error: Error | undefined;
  #reject: ((error: Error) => void) | undefined;

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Only the first failure counts. */
  fail(explain: () => Error): void {
    if (this.#error) return;
    this.#error = explain();
    this.#reject?.(this.#error);
    this.#controller.abort(this.#error);
  }

  /** Rejects as soon as there is a failure, and leaves `work` running. Wait for one piece of work at a time. */
  unless<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#error) reject(this.#error);
      this.#reject = reject;
      work.then(resolve, reject);
    });
  }
}
