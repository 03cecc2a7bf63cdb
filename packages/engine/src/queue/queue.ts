import { MAX_PRIORITY } from '@stepwell/language';
import type { Database, Delivery, TaskKey } from '@stepwell/store';
import { type Log, messageOf } from '../log.ts';
import { settlesWithin } from '../waiting.ts';
import type { Backend, JobQueue, NewJob } from './backend.ts';
import { readRedisUrl } from './redis-url.ts';

/** A job only points at its task. Whatever it says, the claim in Postgres decides whether anything runs. */
export type Job = TaskKey & { readonly crashes: number };

const PATIENCE_MS = 2000;

/** Twice the workflow's own priority, so that a very wide fan-out can rank just below its equals. */
export function taskPriority(workflowPriority: number, isBulk: boolean): number {
  return workflowPriority * 2 - Number(isBulk);
}

/** A new delivery has a new id, so no job that BullMQ still remembers can swallow it. */
const jobId = ({ run, id, delivery }: Delivery): string => `${run}.${id}.${delivery}`;
const JOB_IN_MESSAGE = /job [\da-f-]{36}\.\d+\.\d+/gi;

function toJob(delivery: Delivery): NewJob {
  const { run, id, crashes, priority } = delivery;
  // In BullMQ 1 goes first.
  const opts = { jobId: jobId(delivery), priority: 1 + taskPriority(MAX_PRIORITY, false) - priority };
  return { name: 'task', data: { run, id, crashes }, opts };
}

/** Delivers tasks to workers through BullMQ. It may lose or repeat jobs: Postgres is the record. */
export class TaskQueue {
  #backend: Promise<Backend> | undefined;
  readonly #queues = new Map<string, { queue: JobQueue; isReady: boolean }>();
  #isClosed = false;

  constructor(
    private readonly database: Database,
    private readonly redisUrl: string | undefined,
    private readonly log: Log,
  ) {}

  /** Never fails and never waits long: a job that was not added is added by the reconciler. */
  async add(deliveries: readonly Delivery[]): Promise<void> {
    const addTo = async (name: string): Promise<void> => {
      const jobs = deliveries.filter(({ queue }) => queue === name).map(toJob);
      const added = (await this.#open()).add(await this.#ready(name), jobs);
      await settlesWithin(PATIENCE_MS, added.catch(this.#complain));
    };
    const names = new Set(deliveries.map(({ queue }) => queue));
    await Promise.all(Array.from(names, (name) => addTo(name).catch(this.#complain)));
  }

  /** Those of the deliveries whose job is not waiting in its queue. One that a worker took but never claimed counts. */
  async lacking(deliveries: readonly Delivery[]): Promise<Delivery[]> {
    try {
      const states = await Promise.all(
        deliveries.map(async (one) => (await this.#ready(one.queue)).getJobState(jobId(one))),
      );
      return deliveries.filter((_, index) => states[index] !== 'prioritized' && states[index] !== 'waiting');
    } catch (error) {
      this.#complain(error);
      return [];
    }
  }

  /** Rejects unless the queue's store answers. */
  async ping(): Promise<void> {
    await (await this.#ready('')).getJobState('ping');
  }

  /** Why the queue's store can never work, with the remedy. One that is only away gives no reason. */
  async whyUnfit(): Promise<string | undefined> {
    return this.redisUrl && (await import('./redis-fitness.ts')).whyUnfitAt(this.redisUrl);
  }

  async clear(names: readonly string[]): Promise<void> {
    for (const name of names) await (await this.#ready(name)).obliterate({ force: true });
  }

  /** A job is acknowledged when `handle` has resolved. Gives the function that stops taking jobs. */
  async consume(
    names: readonly string[],
    concurrency: number,
    handle: (job: Job) => Promise<void>,
  ): Promise<() => Promise<unknown>> {
    const backend = await this.#open();
    const workers = names.map((name) => backend.consume(name, ({ data }) => handle(data), concurrency));
    for (const worker of workers) worker.run().catch(this.#complain);
    return () => Promise.all(workers.map((worker) => worker.close()));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const ready = [...this.#queues.values()].filter(({ isReady }) => isReady);
    const backend = await this.#backend?.catch(() => undefined);
    // A command exits straight after this, and would drop what it has not yet sent.
    await settlesWithin(PATIENCE_MS, Promise.all([backend?.flush(), ...ready.map(({ queue }) => queue.close())]));
    backend?.disconnect();
  }

  /** BullMQ is loaded on first use, which commands that only read never reach. */
  #open(): Promise<Backend> {
    this.#backend ??= import('./backend.ts')
      .then(({ postgresBackend, redisBackend }) =>
        this.redisUrl
          ? redisBackend(this.database, this.redisUrl, this.#complain, this.log)
          : postgresBackend(this.database, this.#complain),
      )
      .catch((error) => {
        this.#backend = undefined;
        throw error;
      });
    return this.#backend;
  }

  async #ready(name: string): Promise<JobQueue> {
    const backend = await this.#open();
    const opened = this.#queues.get(name) ?? { queue: backend.open(name), isReady: false };
    this.#queues.set(name, opened);
    if (opened.isReady) return opened.queue;
    // BullMQ remembers a failed start for ever, so such a queue is made anew.
    const started = opened.queue.waitUntilReady().then(
      () => Object.assign(opened, { isReady: true }),
      () => this.#queues.delete(name),
    );
    await settlesWithin(PATIENCE_MS, started);
    if (!opened.isReady) throw new Error('it does not answer');
    return opened.queue;
  }

  readonly #complain = (error: unknown): void => {
    const where = this.redisUrl ? `Redis at ${readRedisUrl(this.redisUrl)?.label}` : 'Postgres';
    // An emptied queue fails each job in flight. Without their ids these are one message, which the log does not repeat.
    const cause = messageOf(error).replace(JOB_IN_MESSAGE, 'a job');
    if (!this.#isClosed) this.log('warn', `The queue in ${where} failed, which delays work but loses none: ${cause}`);
  };
}
