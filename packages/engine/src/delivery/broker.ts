import { messageOf } from '@stepwell/actions';
import { MAX_PRIORITY } from '@stepwell/language';
import { type Database, type Delivery, removeJobs } from '@stepwell/store';
import type { Log } from '../log.ts';
import { settlesWithin } from '../waiting.ts';
import type { Backend, JobQueue, NewJob } from './backend.ts';
import type { Capacity } from './capacity.ts';
import { type Job, type Level, levelsOf, taskPriority } from './jobs.ts';
import { readRedisUrl } from './redis-url.ts';
import { Window } from './window.ts';

const PATIENCE_MS = 2000;

/** Within one priority, the scheduler gives some tasks a second job ahead of the usual ones, so that workflows take turns. */
const LANES = ['first', 'turn', 'usual'] as const;
type Lane = (typeof LANES)[number];

/** In BullMQ 1 goes first. */
const rankOf = (priority: number, lane: Lane): number =>
  1 + (taskPriority(MAX_PRIORITY, false) - priority) * LANES.length + LANES.indexOf(lane);

/** A new delivery has a new id, so no job that BullMQ still remembers can swallow it. */
const jobId = ({ run, id, delivery }: Delivery): string => `${run}.${id}.${delivery}`;
const JOB_IN_MESSAGE = /job [\da-f-]{36}\.\d+\.\d+\w*/gi;
const OUT_OF_MEMORY = /\bOOM\b/;

function toJob(delivery: Delivery, lane: Lane): NewJob {
  const { run, id, crashes, priority } = delivery;
  const rank = rankOf(priority, lane);
  const opts = { jobId: jobId(delivery) + (lane === 'usual' ? '' : `${lane}${rank}`), priority: rank };
  return { name: 'task', data: { run, id, crashes }, opts };
}

/** Delivers tasks to workers through BullMQ. It may lose or repeat jobs: Postgres is the record. */
export class JobBroker {
  #backend: Promise<Backend> | undefined;
  readonly #queues = new Map<string, { queue: JobQueue; isReady: boolean }>();
  #isClosed = false;
  readonly window = new Window(async (queue, priority) => (await this.depth(queue, priority))?.usual ?? 0);

  constructor(
    private readonly database: Database,
    private readonly redisUrl: string | undefined,
    private readonly log: Log,
  ) {}

  get isInRedis(): boolean {
    return Boolean(this.redisUrl);
  }

  /** Adds as many jobs as the window has room for. It never fails and never waits long: the scheduler adds the rest. */
  add(deliveries: readonly Delivery[]): Promise<unknown> {
    return this.#send(deliveries, async (level) => {
      const room = await this.window.take(level[0].queue, level[0].priority, level.length);
      return level.slice(0, room).map((one) => toJob(one, 'usual'));
    });
  }

  /** The same for the scheduler, which keeps its own bounds. */
  feed(deliveries: readonly Delivery[], lane: Lane): Promise<unknown> {
    return this.#send(deliveries, async (level) => level.map((one) => toJob(one, lane)));
  }

  /** How many jobs wait in each lane. Gives nothing where the broker does not answer. */
  async depth(queue: string, priority: number): Promise<Record<Lane, number> | undefined> {
    try {
      const ranks = LANES.map((lane) => rankOf(priority, lane));
      const counts = await (await this.#ready(queue)).getCountsPerPriority(ranks);
      const [first = 0, turn = 0, usual = 0] = ranks.map((rank) => counts[rank]);
      return { first, turn, usual };
    } catch (error) {
      return this.complain(error);
    }
  }

  /** Where the store is out of memory, no worker can take a job either, so these queues lose those that wait. */
  async makeRoom(names: readonly string[]): Promise<void> {
    if (names.length === 0 || !(await this.isFull())) return;
    for (const name of new Set(names)) await (await this.#ready(name)).drain();
  }

  async isFull(): Promise<boolean> {
    try {
      await this.#ready('');
      await (await this.#open()).checkRoom();
      return false;
    } catch (error) {
      this.complain(error);
      return OUT_OF_MEMORY.test(messageOf(error));
    }
  }

  #send(deliveries: readonly Delivery[], jobsOf: (level: Level<Delivery>) => Promise<NewJob[]>): Promise<unknown> {
    const addLevel = async (level: Level<Delivery>): Promise<unknown> => {
      const [queue, jobs] = [await this.#ready(level[0].queue), await jobsOf(level)];
      return jobs.length > 0 && (await this.#open()).add(queue, jobs);
    };
    return Promise.all(
      Array.from(levelsOf(deliveries).values(), (level) =>
        settlesWithin(PATIENCE_MS, addLevel(level).catch(this.complain)),
      ),
    );
  }

  /** Those of the deliveries whose job is not waiting in its queue. One that a worker took but never claimed counts. */
  async lacking(deliveries: readonly Delivery[]): Promise<Delivery[]> {
    try {
      const states = await Promise.all(
        deliveries.map(async (one) => (await this.#ready(one.queue)).getJobState(jobId(one))),
      );
      return deliveries.filter((_, index) => states[index] !== 'prioritized' && states[index] !== 'waiting');
    } catch (error) {
      this.complain(error);
      return [];
    }
  }

  /** Rejects unless the broker's store answers. */
  async ping(): Promise<void> {
    await (await this.#ready('')).getJobState('ping');
  }

  /** Why the broker's store can never work, with the remedy. One that is only away gives no reason. */
  async whyUnfit(): Promise<string | undefined> {
    return this.redisUrl && (await import('./redis-fitness.ts')).whyUnfitAt(this.redisUrl);
  }

  /** Only for an embedded database, whose one process knows that nobody else has a job. */
  async clear(): Promise<void> {
    await this.#open();
    await removeJobs(this.database.jobsDb);
  }

  /** BullMQ's operations on one queue. Gives nothing where the broker does not answer. */
  storeOf(name: string): Promise<JobQueue['backend'] | undefined> {
    return this.#ready(name).then(({ backend }) => backend, this.complain);
  }

  /** Removes a worker's own queue. It never fails and never waits long: what it leaves takes little room. */
  async remove(name: string): Promise<void> {
    const remove = async (): Promise<void> => {
      const queue = await this.#ready(name);
      this.#queues.delete(name);
      await (await this.#open()).remove(name, queue).finally(() => queue.close());
    };
    await settlesWithin(PATIENCE_MS, remove().catch(this.complain));
  }

  /** A job is acknowledged when `handle` has resolved. Gives the function that stops taking jobs. */
  async consume(
    names: readonly string[],
    capacity: Capacity,
    handle: (job: Job) => Promise<void>,
  ): Promise<() => Promise<unknown>> {
    const backend = await this.#open();
    const workers = names.map((name) => backend.consume(name, ({ data }) => handle(data), capacity));
    for (const worker of workers) worker.run().catch(this.complain);
    return () => Promise.all(workers.map((worker) => worker.close()));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const ready = [...this.#queues.values()].filter(({ isReady }) => isReady);
    // Whoever opened the backend has reported why that failed, and there is nothing to close.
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
          ? redisBackend(this.database, this.redisUrl, this.complain, this.log)
          : postgresBackend(this.database, this.complain),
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

  readonly complain = (error: unknown): undefined => {
    const where = this.redisUrl ? `Redis at ${readRedisUrl(this.redisUrl)?.label}` : 'Postgres';
    // An emptied queue fails each job in flight. Without their ids these are one message, which the log does not repeat.
    const cause = messageOf(error).replace(JOB_IN_MESSAGE, 'a job');
    if (OUT_OF_MEMORY.test(cause)) this.window.shrink();
    if (!this.#isClosed) this.log('warn', `The queue in ${where} failed, which delays work but loses none: ${cause}`);
  };
}
