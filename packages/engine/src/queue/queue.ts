import { MAX_PRIORITY } from '@stepwell/language';
import type { Database, Delivery, TaskKey } from '@stepwell/store';
import { type Log, messageOf } from '../log.ts';
import { settlesWithin } from '../waiting.ts';
import type { Backend } from './backend.ts';

/** A job only points at its task. Whatever it says, the claim in Postgres decides whether anything runs. */
export type Job = TaskKey & { readonly crashes: number };

const PATIENCE_MS = 2000;

/** Twice the workflow's own priority, so that a very wide fan-out can rank just below its equals. */
export function taskPriority(workflowPriority: number, isBulk: boolean): number {
  return workflowPriority * 2 - Number(isBulk);
}

/** A new delivery has a new id, so no job that BullMQ still remembers can swallow it. */
const jobId = ({ run, id, delivery }: Delivery): string => `${run}.${id}.${delivery}`;

/** Delivers tasks to workers through BullMQ. It may lose or repeat jobs: Postgres is the record. */
export class TaskQueue {
  #backend: Promise<Backend> | undefined;
  #isReady = false;
  #isClosed = false;

  constructor(
    private readonly database: Database,
    private readonly redisUrl: string | undefined,
    private readonly log: Log,
  ) {}

  /** Never fails and never waits long: a job that was not added is added by the reconciler. */
  async add(deliveries: readonly Delivery[]): Promise<void> {
    if (deliveries.length === 0) return;
    const jobs = deliveries.map((delivery) => ({
      name: 'task',
      data: { run: delivery.run, id: delivery.id, crashes: delivery.crashes },
      // In BullMQ 1 goes first.
      opts: { jobId: jobId(delivery), priority: 1 + taskPriority(MAX_PRIORITY, false) - delivery.priority },
    }));
    await this.#ready()
      .then(({ queue }) => settlesWithin(PATIENCE_MS, queue.addBulk(jobs).catch(this.#complain)))
      .catch(this.#complain);
  }

  /** Those of the deliveries whose job is not waiting in the queue. One that a worker took but never claimed counts. */
  async lacking(deliveries: readonly Delivery[]): Promise<Delivery[]> {
    try {
      const { queue } = await this.#ready();
      const states = await Promise.all(deliveries.map((delivery) => queue.getJobState(jobId(delivery))));
      return deliveries.filter((_, index) => states[index] !== 'prioritized' && states[index] !== 'waiting');
    } catch (error) {
      this.#complain(error);
      return [];
    }
  }

  async clear(): Promise<void> {
    await (await this.#ready()).queue.obliterate({ force: true });
  }

  /** A job is acknowledged when `handle` has resolved. Gives the function that stops taking jobs. */
  async consume(concurrency: number, handle: (job: Job) => Promise<void>): Promise<() => Promise<void>> {
    const worker = (await this.#open()).consume(({ data }) => handle(data), concurrency);
    return () => worker.close();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const backend = await this.#backend?.catch(() => undefined);
    if (backend && this.#isReady) await settlesWithin(PATIENCE_MS, backend.queue.close());
    backend?.disconnect();
  }

  /** BullMQ is loaded on first use, which commands that only read never reach. */
  #open(): Promise<Backend> {
    this.#backend ??= import('./backend.ts')
      .then(({ postgresBackend, redisBackend }) =>
        this.redisUrl
          ? redisBackend(this.database, this.redisUrl, this.#complain)
          : postgresBackend(this.database, this.#complain),
      )
      .catch((error) => {
        this.#backend = undefined;
        throw error;
      });
    return this.#backend;
  }

  async #ready(): Promise<Backend> {
    const backend = await this.#open();
    this.#isReady ||= await settlesWithin(PATIENCE_MS, backend.queue.waitUntilReady());
    if (!this.#isReady) throw new Error('it does not answer');
    return backend;
  }

  readonly #complain = (error: unknown): void => {
    const where = this.redisUrl ? `Redis at ${new URL(this.redisUrl).host}` : 'Postgres';
    if (!this.#isClosed)
      this.log('warn', `The queue in ${where} failed, which delays work but loses none: ${messageOf(error)}`);
  };
}
