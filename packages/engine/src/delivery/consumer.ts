import { setTimeout as sleep } from 'node:timers/promises';
import { type IQueueBackend, type JobProgress, type Job as QueuedJob, Worker } from 'bullmq';
import type { Capacity } from './capacity.ts';
import type { Job } from './jobs.ts';

const RETRY_MS = 500;

type Taken = QueuedJob<Job, void>;

/**
 * BullMQ's worker with another way of filling idle slots. Its own takes one job for each round trip, and this one doubles
 * what it asks for while there is more.
 */
export class Consumer<Store extends IQueueBackend, Connection> extends Worker<
  Job,
  void,
  string,
  Store,
  JobProgress,
  Connection
> {
  readonly #slots = new Set<Promise<void>>();
  #tokens = 0;
  #wake = (): void => {};
  #capacity!: Capacity;

  /** Call it before `run`. */
  within(capacity: Capacity): this {
    this.#capacity = capacity;
    return this;
  }

  override async run(): Promise<void> {
    const stopListening = this.#capacity.onReturn(() => this.#wake());
    this.once('closing', () => {
      stopListening();
      this.#wake();
    });
    await this.startStalledCheckTimer();
    this.lockManager.start();
    this.mainLoopRunning = this.#fill();
  }

  get #free(): number {
    return this.#capacity.left - this.#slots.size;
  }

  async #fill(): Promise<void> {
    for (let inBurst = 0; !this.closing; ) {
      const free = this.#free;
      if (free <= 0) {
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
        continue;
      }
      const asked = Math.min(Math.max(inBurst, 1), free);
      const found = await Promise.all(Array.from({ length: asked }, () => this.#take(inBurst === 0)));
      inBurst = found.every(Boolean) ? inBurst + asked : 0;
    }
    await Promise.all(this.#slots);
  }

  async #take(block: boolean): Promise<boolean> {
    try {
      this.#tokens += 1;
      const job: Taken | undefined = await this.getNextJob(`${this.id}:${this.#tokens}`, { block });
      if (!job) return false;
      const slot = this.#work(job).finally(() => {
        this.#slots.delete(slot);
        this.#wake();
      });
      this.#slots.add(slot);
      return true;
    } catch (error) {
      this.emit('error', error as Error);
      return sleep(RETRY_MS, false);
    }
  }

  /** Each acknowledgement fetches the slot's next job. */
  async #work(first: Taken): Promise<void> {
    for (let job: Taken | undefined = first; job; )
      job = (await this.processJob(job, job.token as string, () => this.#free >= 0)) ?? undefined;
  }
}
