import { setTimeout as sleep } from 'node:timers/promises';
import { type IQueueBackend, type JobProgress, type Job as QueuedJob, Worker } from 'bullmq';
import { settlesWithin } from '../waiting.ts';
import type { Job } from './jobs.ts';

const LOOK_EVERY_MS = 30;
const RETRY_MS = 500;

type Taken = QueuedJob<Job, void>;

/**
 * BullMQ's worker with another way of filling idle slots. Its own takes one job for each round trip, and wakes twice for
 * a job that the acknowledgement of the one before has mostly fetched already. This one doubles what it asks for while
 * there is more, and while acknowledgements fetch jobs it looks only now and then.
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
  #fetchedAt = Number.NEGATIVE_INFINITY;
  #wake = (): void => {};

  override async run(): Promise<void> {
    this.once('closing', () => this.#wake());
    await this.startStalledCheckTimer();
    this.lockManager.start();
    this.mainLoopRunning = this.#fill();
  }

  async #fill(): Promise<void> {
    for (let inBurst = 0; !this.closing; ) {
      const free = this.concurrency - this.#slots.size;
      const pauseMs = inBurst === 0 ? this.#fetchedAt + LOOK_EVERY_MS - performance.now() : 0;
      if (free === 0 || pauseMs > 0) {
        const woken = new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
        await (free === 0 ? woken : settlesWithin(pauseMs, woken));
        if (free === 0) continue;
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
        this.#fetchedAt = Number.NEGATIVE_INFINITY;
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
    for (let job: Taken | undefined = first; job; this.#fetchedAt = performance.now())
      job = (await this.processJob(job, job.token as string)) ?? undefined;
  }
}
