/** Lets attempts in together, up to `capacity`, or alone, in the order in which they asked. */
export class Gate {
  readonly #waiting: { isAlone: boolean; enter(): void }[] = [];
  #inside = 0;
  #isTaken = false;

  constructor(private readonly capacity: number) {}

  async through(isAlone: boolean, work: () => Promise<void>): Promise<void> {
    await new Promise<void>((enter) => {
      this.#waiting.push({ isAlone, enter });
      this.#admit();
    });
    try {
      await work();
    } finally {
      this.#inside -= 1;
      this.#isTaken = false;
      this.#admit();
    }
  }

  #admit(): void {
    for (let [next] = this.#waiting; next && !this.#isTaken; [next] = this.#waiting) {
      if (this.#inside >= (next.isAlone ? 1 : this.capacity)) return;
      this.#waiting.shift();
      this.#inside += 1;
      this.#isTaken = next.isAlone;
      next.enter();
    }
  }
}
