import type { Place } from '@stepwell/machine';
import { type Claimant, type ClaimedTask, type ClaimRequest, claimTasks } from '@stepwell/store';
import { Batcher } from '../batcher.ts';
import type { Engine } from '../engine.ts';
import { persist } from '../waiting.ts';

type Claiming = Batcher<ClaimRequest, Map<string, ClaimedTask>>;

/** Claims one worker's tasks in batches, those of wide runs apart. */
export class Claims {
  readonly #narrow: Claiming = new Batcher((requests) => this.#send(requests));
  readonly #wide: Claiming = new Batcher((requests) => this.#send(requests));
  readonly #place: string;

  constructor(
    private readonly engine: Engine,
    place: Place,
    private readonly worker: { readonly id: string },
  ) {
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

  async #send(requests: readonly ClaimRequest[]): Promise<Map<string, ClaimedTask>> {
    const { db, log, closing, clock, family } = this.engine;
    const askedAt = performance.now();
    const tasks = await persist(log, closing, () => claimTasks(db, this.claimant, requests, family));
    if (tasks[0]) clock.note(tasks[0].started_at, askedAt);
    return new Map(tasks.map((task) => [task.claim, task]));
  }
}
