/** Lets at most `capacity` through at once, in the order in which they asked. */
export class Turnstile {
  readonly #waiting: (() => void)[] = [];

  constructor(private capacity: number) {}

  async through<T>(work: () => Promise<T>): Promise<T> {
    if (this.capacity > 0) this.capacity -= 1;
    else await new Promise<void>((admit) => this.#waiting.push(admit));
    try {
      return await work();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.capacity += 1;
    }
  }
}
