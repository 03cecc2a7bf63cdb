/** How many jobs a worker may hold from each shared queue: its slots, less those that it has lent to new runs. */
export class Capacity {
  readonly #listeners = new Set<() => void>();
  #lent = 0;

  constructor(readonly slots: number) {}

  get left(): number {
    return this.slots - this.#lent;
  }

  async lend(work: () => Promise<void>): Promise<void> {
    this.#lent += 1;
    try {
      await work();
    } finally {
      this.#lent -= 1;
      for (const listener of this.#listeners) listener();
    }
  }

  /** Gives the function that stops listening. */
  onReturn(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
