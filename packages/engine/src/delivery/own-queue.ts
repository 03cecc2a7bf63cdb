import type { JobJson, MinimalJob } from 'bullmq';
import { Batcher } from '../batcher.ts';
import { settlesWithin } from '../waiting.ts';
import type { JobQueue } from './backend.ts';
import type { JobBroker } from './broker.ts';
import type { Job } from './jobs.ts';

/** A claimed task waits no longer for its job. */
const PATIENCE_MS = 500;
const REOPEN_AFTER_MS = 2000;
/** Acknowledgements wait this long for a round of new jobs, each of which they then fetch. */
const ACKNOWLEDGE_MS = 200;
/** BullMQ takes no lock for this token. Nobody else reads the queue. */
const NO_LOCK = '0';

type Store = JobQueue['backend'];

/** Gives the next job and its id, as `moveToActive` does. */
async function complete(store: Store, job: JobJson, takesNext: boolean): Promise<unknown[] | undefined> {
  return (
    (await store.moveToCompleted(job as unknown as MinimalJob, null, true, NO_LOCK, takesNext)).result ?? undefined
  );
}

export interface OwnJob {
  /** Whether the job has come back from the broker. It never rejects. */
  readonly delivered: Promise<boolean>;
  acknowledge(): void;
}

/** The BullMQ queue of one worker, for the jobs of tasks that its checkpoints claim for it. */
export class OwnQueue {
  readonly #rounds = new Batcher<JobJson, boolean>((jobs) => this.#deliver(jobs));
  #store: Store | undefined;
  #opening: Promise<void> | undefined;
  #opensAt = 0;
  #isUsed = false;
  #count = 0;
  #done: JobJson[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly broker: JobBroker,
    readonly name: string,
  ) {}

  /** Whether it delivers. If not, asking begins to open it. */
  checkOpen(): boolean {
    if (!this.#store && performance.now() >= this.#opensAt) this.#opening ??= this.#open();
    return this.#store !== undefined;
  }

  add({ run, id, crashes }: Job): OwnJob {
    this.#count += 1;
    const data = JSON.stringify({ run, id, crashes });
    const job = { id: `n${this.#count}`, name: 'task', data, opts: {}, timestamp: Date.now() } as JobJson;
    const delivered = this.#rounds.add(job);
    return { delivered, acknowledge: () => void delivered.then((has) => has && this.#acknowledgeSoon(job)) };
  }

  /** Removes the queue from the broker. */
  async close(): Promise<void> {
    this.#opensAt = Infinity;
    await this.#opening;
    this.#store = undefined;
    clearTimeout(this.#timer);
    if (this.#isUsed) await this.broker.remove(this.name);
  }

  async #open(): Promise<void> {
    // A round that failed may have left jobs behind.
    if (this.#isUsed) await this.broker.remove(this.name);
    this.#isUsed = true;
    this.#store = await this.broker.storeOf(this.name);
    if (!this.#store) this.#shut();
    this.#opening = undefined;
  }

  #shut(): void {
    this.#store = undefined;
    this.#done = [];
    this.#opensAt = Math.max(this.#opensAt, performance.now() + REOPEN_AFTER_MS);
  }

  async #deliver(jobs: readonly JobJson[]): Promise<boolean> {
    const store = this.#store;
    if (!store) return false;
    let hasAll = false;
    const round = async (): Promise<void> => {
      const added = Promise.all(jobs.map((job) => store.addJob(job, job.id)));
      const done = this.#done.splice(0, jobs.length);
      const taking = jobs.map((_, at) => (done[at] ? complete(store, done[at], true) : store.moveToActive(NO_LOCK)));
      const [taken] = await Promise.all([Promise.all(taking), added]);
      const ids = new Set(taken.map((next) => next?.[1]));
      hasAll = jobs.every(({ id }) => ids.has(id));
    };
    await settlesWithin(PATIENCE_MS, round().catch(this.broker.complain));
    if (!hasAll) this.#shut();
    return hasAll;
  }

  #acknowledgeSoon(job: JobJson): void {
    if (!this.#store) return;
    this.#done.push(job);
    this.#timer ??= setTimeout(() => this.#acknowledge(), ACKNOWLEDGE_MS).unref();
  }

  #acknowledge(): void {
    const [store, done] = [this.#store, this.#done.splice(0)];
    this.#timer = undefined;
    if (!store) return;
    Promise.all(done.map((job) => complete(store, job, false))).catch((error) => {
      if (store !== this.#store) return;
      this.broker.complain(error);
      this.#shut();
    });
  }
}
