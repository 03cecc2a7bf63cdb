/** Postgres's clock between two readings of it. */
export class DatabaseClock {
  #aheadMs = Number.NEGATIVE_INFINITY;

  /** Takes a time that Postgres read since `askedAt`, on the clock of `performance.now`. Each narrows the difference down. */
  note(reading: Date, askedAt: number): void {
    const [least, most] = [reading.getTime() - performance.now(), reading.getTime() + 1 - askedAt];
    this.#aheadMs = Math.min(Math.max(this.#aheadMs, least), most);
  }

  get hasReading(): boolean {
    return Number.isFinite(this.#aheadMs);
  }

  /** Call it only after a reading. */
  now(): Date {
    return new Date(performance.now() + this.#aheadMs);
  }
}
