/** The rate is that of the last half minute or, where items are slow, of the last ten changes. */
const WINDOW = { ms: 30_000, samples: 10 };
/** Anything shorter says more about the start than about the pace. */
const LEAST_MS = 1000;

export interface Speed {
  readonly perSecond: number;
  readonly leftMs: number;
}

/** Measures how fast one loop or fan-out goes, from when it is first seen. */
export class Pace {
  #samples: { readonly done: number; readonly atMs: number }[] = [];

  /** Undefined until there is enough to go by. */
  note({ done, total }: { done: number; total: number }, atMs: number): Speed | undefined {
    // An inner loop starts over for each turn of the outer one.
    if (done < (this.#samples.at(-1)?.done ?? 0)) this.#samples = [];
    const samples = this.#samples;
    if (done !== samples.at(-1)?.done) samples.push({ done, atMs });
    while (samples.length > WINDOW.samples && atMs - (samples[0]?.atMs ?? atMs) > WINDOW.ms) samples.shift();
    const [first = { done, atMs }] = samples;
    // Measured up to now, so that a stall shows.
    const [count, spanMs] = [done - first.done, atMs - first.atMs];
    if (count === 0 || spanMs < LEAST_MS) return undefined;
    return { perSecond: (1000 * count) / spanMs, leftMs: ((total - done) * spanMs) / count };
  }
}
