import { formatCount } from '@stepwell/expressions';
import { findVacuumHolder, measureJobs, rewriteJobs } from '@stepwell/store';
import type { Engine } from '../engine.ts';

export const VACUUM_WATCH_MS = 2000;
/** In transactions. No ordinary statement lasts this long. */
const HELD_FROM_AGE = 2000;
const STUCK_MS = 8000;
const WARN_AFTER_MS = 10_000;
const WARN_EVERY_MS = 10 * 60_000;
/** About 2,000 steps leave this much behind. */
const DEAD_BYTES = 1024 * 1024;

/** Keeps the broker in Postgres quick while something holds vacuum back, and says what that is. */
export class VacuumWatch {
  #held: { readonly name: string; warnAt: number; hasHarmed: boolean } | undefined;
  #oldest: { readonly xid?: string; readonly since: number } = { since: 0 };
  #rewrittenBytes = 0;

  constructor(private readonly engine: Engine) {}

  async look(): Promise<void> {
    const { db, log, broker } = this.engine;
    const holder = await findVacuumHolder(db);
    const now = performance.now();
    if (holder?.xid !== this.#oldest.xid) this.#oldest = { xid: holder?.xid, since: now };
    // A few large batches leave as many dead jobs as thousands of small ones, so one that has not moved counts at any age.
    const isStuck = now - this.#oldest.since >= STUCK_MS;
    if (!holder || !(isStuck || holder.age >= HELD_FROM_AGE)) {
      this.#held = undefined;
      return;
    }
    if (this.#held?.name !== holder.name)
      this.#held = { name: holder.name, warnAt: now + WARN_AFTER_MS, hasHarmed: false };
    const held = this.#held;
    if (now >= held.warnAt && (held.hasHarmed || holder.age >= HELD_FROM_AGE)) {
      held.warnAt = now + WARN_EVERY_MS;
      const since = `${formatCount(holder.age)} transactions`;
      log(
        'warn',
        `Postgres has removed no dead row for ${since} because of ${holder.name}. Its tables grow until that ends.`,
      );
    }
    if (broker.isInRedis || (await measureJobs(db)) < 2 * this.#rewrittenBytes + DEAD_BYTES) return;
    // Each try holds the workers up, so one that fails is not repeated before the table has doubled either.
    held.hasHarmed = true;
    await rewriteJobs(db);
    this.#rewrittenBytes = await measureJobs(db);
  }
}
