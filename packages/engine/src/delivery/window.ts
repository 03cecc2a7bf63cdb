/** A task gets its job at once while fewer than this many of its queue and priority wait. The scheduler feeds the others. */
const JOBS = 2000;
const FEWEST_JOBS = 50;
const RECOUNT = { afterMs: 1000, afterJobs: 500, whenFullMs: 100 };
/** One lack of memory fails many commands. */
const SHRINK_EVERY_MS = 2000;
const DOUBLE_EVERY_MS = 10 * 60_000;

interface Depth {
  counted: number;
  countedAt: number;
  /** By this process, since then. */
  added: number;
  counting?: Promise<void>;
}

/** Bounds the jobs that wait in BullMQ, so that a backlog takes room only in Postgres. */
export class Window {
  readonly #depths = new Map<string, Depth>();
  #shrunk = { to: JOBS, at: Number.NEGATIVE_INFINITY };

  constructor(private readonly count: (queue: string, priority: number) => Promise<number>) {}

  get size(): number {
    const { to, at } = this.#shrunk;
    return Math.min(to * 2 ** Math.floor((performance.now() - at) / DOUBLE_EVERY_MS), JOBS);
  }

  /** How many of `wanted` jobs may be added. It waits for a count only where it has none, or where the last one says no. */
  async take(queue: string, priority: number, wanted: number): Promise<number> {
    const key = `${priority} ${queue}`;
    const depth = this.#depths.get(key) ?? { counted: this.size, countedAt: Number.NEGATIVE_INFINITY, added: 0 };
    this.#depths.set(key, depth);
    const room = (): number => Math.max(this.size - depth.counted - depth.added, 0);
    const ageMs = performance.now() - depth.countedAt;
    const recount = (): Promise<void> => (depth.counting ??= this.#recount(depth, queue, priority));
    if (room() < wanted && (depth.added > 0 || ageMs > RECOUNT.whenFullMs)) await recount();
    // If a count in the background fails, the old one stands until the next.
    else if (depth.added > RECOUNT.afterJobs || ageMs > RECOUNT.afterMs) recount().catch(() => {});
    const granted = Math.min(room(), wanted);
    depth.added += granted;
    return granted;
  }

  /** For a store that has run out of memory. The window grows again slowly. */
  shrink(): void {
    const at = performance.now();
    if (at - this.#shrunk.at > SHRINK_EVERY_MS) this.#shrunk = { to: Math.max(this.size >> 1, FEWEST_JOBS), at };
  }

  async #recount(depth: Depth, queue: string, priority: number): Promise<void> {
    const { added } = depth;
    try {
      depth.counted = await this.count(queue, priority);
      depth.countedAt = performance.now();
      depth.added -= added;
    } finally {
      depth.counting = undefined;
    }
  }
}
