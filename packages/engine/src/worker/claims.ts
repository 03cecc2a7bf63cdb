import type { Place } from '@stepwell/machine';
import { type Claimant, type ClaimedTask, type ClaimRequest, claimTasks } from '@stepwell/store';
import { Batcher } from '../batcher.ts';
import type { Engine } from '../engine.ts';
import { persist } from '../waiting.ts';

/** Halving a smaller batch costs more than it gains. */
const MIN_BATCH = 32;

type Claiming = Batcher<ClaimRequest, Map<string, ClaimedTask>>;

/**
 * Claims one worker's tasks in batches, those of wide runs apart. A batch has at most half of the worker's attempts, so
 * that Postgres and Redis work on one half while this process works on the other.
 */
export class Claims {
  readonly #narrow: Claiming;
  readonly #wide: Claiming;
  readonly #place: string;
  #peaks = { second: 0, now: 0, before: 0 };

  constructor(
    private readonly engine: Engine,
    place: Place,
    private readonly worker: { readonly id: string },
    attempts: { readonly size: number },
  ) {
    const half = (): number => Math.max(MIN_BATCH, Math.ceil(this.#recentPeak(attempts.size) / 2));
    this.#narrow = new Batcher((requests) => this.#send(requests), half);
    this.#wide = new Batcher((requests) => this.#send(requests), half);
    this.#place = JSON.stringify(place);
  }

  get claimant(): Claimant {
    return { worker: this.worker.id, place: this.#place, needsOptions: this.engine.tracing !== undefined };
  }

  /** Gives nothing where the task is not ready. */
  async take(request: ClaimRequest): Promise<ClaimedTask | undefined> {
    const batches = this.engine.checkpointer.isWide(request.run) ? this.#wide : this.#narrow;
    return (await batches.add(request)).get(request.claim);
  }

  /** The count dips while a half is being acknowledged. Halving by that would split the other, into pieces that seldom rejoin. */
  #recentPeak(attempts: number): number {
    const [second, last] = [Math.floor(performance.now() / 1000), this.#peaks];
    if (second !== last.second) this.#peaks = { second, now: 0, before: second === last.second + 1 ? last.now : 0 };
    this.#peaks.now = Math.max(this.#peaks.now, attempts);
    return Math.max(this.#peaks.now, this.#peaks.before);
  }

  async #send(requests: readonly ClaimRequest[]): Promise<Map<string, ClaimedTask>> {
    const { db, log, closing, clock, family } = this.engine;
    const askedAt = performance.now();
    const tasks = await persist(log, closing, () => claimTasks(db, this.claimant, requests, family));
    if (tasks[0]) clock.note(tasks[0].started_at, askedAt);
    return new Map(tasks.map((task) => [task.claim, task]));
  }
}
