import { type Holder, noRoom, type Share } from './share.ts';

/**
 * For callers that are not known yet. Only bytes that have arrived count, and the oldest unfinished body gives way to new
 * ones. So nobody can keep others out by announcing a body, or by sending it slowly.
 */
export class EvictingShare implements Share {
  readonly #sizes = new Map<Holder, number>();
  /** Oldest first. */
  readonly #unfinished = new Set<Holder>();
  #used = 0;

  constructor(private readonly capacity: number) {}

  grow(holder: Holder, size: number, _most: number, proceed: () => void): void {
    this.#used += size - (this.#sizes.get(holder) ?? 0);
    this.#sizes.set(holder, size);
    this.#unfinished.add(holder);
    for (const oldest of this.#unfinished) {
      if (this.#used <= this.capacity || this.#sizes.size === 1) break;
      this.release(oldest);
      oldest.refuse(noRoom());
      if (oldest === holder) return;
    }
    proceed();
  }

  complete(holder: Holder): void {
    this.#unfinished.delete(holder);
  }

  release(holder: Holder): void {
    this.#used -= this.#sizes.get(holder) ?? 0;
    this.#sizes.delete(holder);
    this.#unfinished.delete(holder);
  }
}
