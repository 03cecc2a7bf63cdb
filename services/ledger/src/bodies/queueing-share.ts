import { type Holder, noRoom, type Share } from './share.ts';

/** Half of the time that a body has to arrive in. */
const PATIENCE_MS = 30_000;

interface Waiting {
  readonly most: number;
  readonly timer: NodeJS.Timeout;
  proceed(): void;
}

/**
 * For callers with a token, who wait their turn. A body gets room for all of itself at once, so bodies that are half read
 * never wait for each other.
 */
export class QueueingShare implements Share {
  readonly #reserved = new Map<Holder, number>();
  /** Oldest first. */
  readonly #waiting = new Map<Holder, Waiting>();
  #used = 0;

  constructor(private readonly capacity: number) {}

  grow(holder: Holder, _size: number, most: number, proceed: () => void): void {
    if (this.#reserved.has(holder)) {
      proceed();
      return;
    }
    const timer = setTimeout(() => {
      this.release(holder);
      holder.refuse(noRoom());
    }, PATIENCE_MS);
    this.#waiting.set(holder, { most, timer, proceed });
    this.#admit();
  }

  complete(holder: Holder, size: number): void {
    this.#reserve(holder, size);
    this.#admit();
  }

  release(holder: Holder): void {
    this.#reserve(holder, 0);
    this.#reserved.delete(holder);
    this.#stopWaiting(holder);
    this.#admit();
  }

  #admit(): void {
    // One that fits passes one that does not, such as a body of unknown length, which needs room for the largest.
    for (const [holder, { most, proceed }] of this.#waiting) {
      if (this.#used > 0 && this.#used + most > this.capacity) continue;
      this.#stopWaiting(holder);
      this.#reserve(holder, most);
      proceed();
    }
  }

  #reserve(holder: Holder, bytes: number): void {
    this.#used += bytes - (this.#reserved.get(holder) ?? 0);
    this.#reserved.set(holder, bytes);
  }

  #stopWaiting(holder: Holder): void {
    clearTimeout(this.#waiting.get(holder)?.timer);
    this.#waiting.delete(holder);
  }
}
