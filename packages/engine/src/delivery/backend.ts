import { setImmediate as endOfTurn } from 'node:timers/promises';
import { type Database, readInstallationId } from '@stepwell/store';
import {
  assertSchemaCompatibility,
  createPostgresBackend,
  createRedisBackend,
  LATEST_SCHEMA_VERSION,
  type PgPool,
  type Processor,
  Queue,
  runMigrations,
  type Worker,
  type WorkerOptions,
} from 'bullmq';
import { Batcher } from '../batcher.ts';
import type { Log } from '../log.ts';
import { Consumer } from './consumer.ts';
import type { Job } from './jobs.ts';

export type JobQueue = Pick<
  Queue<Job>,
  'add' | 'addBulk' | 'getJobState' | 'getCountsPerPriority' | 'drain' | 'obliterate' | 'waitUntilReady' | 'close'
>;

export type NewJob = Parameters<JobQueue['addBulk']>[0][number];

/** BullMQ's classes, whichever store they are on. */
export interface Backend {
  open(queue: string): JobQueue;
  add(queue: JobQueue, jobs: NewJob[]): Promise<unknown>;
  consume(queue: string, processor: Processor<Job>, concurrency: number): Pick<Worker<Job>, 'run' | 'close'>;
  /** Resolves when the store has answered for the jobs that `add` did not wait for. */
  flush(): Promise<unknown>;
  /** Rejects where the store is out of memory. */
  checkRoom(): Promise<unknown>;
  disconnect(): void;
}

const nameOf = (queue: string): string => `stepwell${queue && `.${queue}`}`;

/** Whether a task runs again is decided in Postgres, so BullMQ keeps no finished job and fails none for stalling. */
const WORKER_OPTIONS: Partial<WorkerOptions> = {
  drainDelay: 2,
  autorun: false,
  runRetryDelay: 500,
  maxStalledCount: 1_000_000,
  removeOnComplete: { count: 0 },
  removeOnFail: { count: 0 },
};
/** Nothing reads BullMQ's events. */
const QUEUE_OPTIONS = { streams: { events: { maxLen: 100 } } };

/** On Postgres, BullMQ's bulk statement makes temporary tables, and costs as much as this many single ones. */
const BULK_FROM_JOBS = 20;

async function addInOrder(queue: JobQueue, jobs: NewJob[]): Promise<void> {
  if (jobs.length >= BULK_FROM_JOBS) await queue.addBulk(jobs);
  else for (const { name, data, opts } of jobs) await queue.add(name, data, opts);
}

/** Answers the statements that were made together all at once, so that the jobs they fetch stay one batch. */
function answeringTogether(pool: PgPool): PgPool {
  type Statement = () => Promise<unknown>;
  const rounds = new Batcher(async (statements: Statement[]) => {
    const answers = new Map(statements.map((send) => [send, send()]));
    await Promise.allSettled(answers.values());
    return answers;
  });
  const query = async (text: string, values?: readonly unknown[]): Promise<unknown> => {
    const send: Statement = () => pool.query(text, values);
    return (await rounds.add(send)).get(send);
  };
  return Object.create(pool, { query: { value: query }, connect: { value: () => pool.connect() } });
}

/** BullMQ's `create schema if not exists` needs the right to create schemas, which the owner of its one may lack. */
async function withoutCreatingAgain<Client extends Pick<PgPool, 'query'>>(client: Client): Promise<Client> {
  const { rows } = await client.query("select from pg_namespace where nspname = 'bullmq'");
  const query = (text: string, values?: unknown[]) => client.query(/^CREATE SCHEMA/.test(text) ? '' : text, values);
  return rows.length > 0 ? Object.create(client, { query: { value: query } }) : client;
}

export async function migrateBroker({ queuePool }: Database): Promise<void> {
  const client = await queuePool.connect();
  try {
    // The check throws if the schema is missing or old. Any other cause makes the migration fail too, with its error.
    if ((await assertSchemaCompatibility(client).catch(() => 0)) < LATEST_SCHEMA_VERSION)
      await runMigrations(await withoutCreatingAgain(client));
  } finally {
    client.release();
  }
}

export async function postgresBackend(database: Database, onError: (error: Error) => void): Promise<Backend> {
  await migrateBroker(database);
  const connection = database.queuePool;
  // The worker's own option for this has each acknowledgement search for finished jobs.
  const options = { ...QUEUE_OPTIONS, connection, defaultJobOptions: { removeOnComplete: true } };
  const batchers = new WeakMap<JobQueue, Batcher<NewJob[], void>>();
  return {
    open: (queue) => new Queue(nameOf(queue), options, createPostgresBackend).on('error', onError),
    add(queue, jobs) {
      const batcher = batchers.get(queue) ?? new Batcher((lists: NewJob[][]) => addInOrder(queue, lists.flat()));
      batchers.set(queue, batcher);
      return batcher.add(jobs);
    },
    consume: (queue, processor, concurrency) =>
      new Consumer(
        nameOf(queue),
        processor,
        { ...WORKER_OPTIONS, connection: answeringTogether(connection), concurrency },
        createPostgresBackend,
      ).on('error', onError),
    flush: async () => {},
    checkRoom: async () => {},
    disconnect: () => {},
  };
}

export async function redisBackend(
  database: Database,
  url: string,
  onError: (error: Error) => void,
  log: Log,
): Promise<Backend> {
  const { connectRedis } = await import('./redis-connection.ts');
  const { evictionWarning, whyUnfit } = await import('./redis-fitness.ts');
  // Several databases can share one Redis without taking each other's jobs.
  const prefix = `stepwell:${(await readInstallationId(database.db)).slice(0, 8)}`;
  // BullMQ would ask for the version with INFO, which a user may lack.
  const shared = { prefix, skipVersionCheck: true };
  const clients: ReturnType<typeof connectRedis>[] = [];
  const connect = (options: Parameters<typeof connectRedis>[1]): ReturnType<typeof connectRedis> => {
    const client = connectRedis(url, options).on('error', onError);
    clients.push(client);
    return client;
  };
  // A job that cannot be added is dropped rather than kept in memory; the reconciler adds it later.
  const producer = connect({ maxRetriesPerRequest: 0, enableOfflineQueue: false });
  // Redis may have been away at start, or may be another server now.
  producer.on('ready', async () => {
    const [refusal, warning] = await Promise.all([whyUnfit(producer), evictionWarning(producer)]);
    if (refusal) onError(new Error(refusal));
    if (warning) log('warn', warning);
  });
  const emptyWrites = new Batcher<void, unknown>(() => producer.del(`${prefix}:nothing`));
  /** A replica answers reads, even with jobs that the primary has lost. A write beside them shows it for what it is. */
  class PrimaryQueue extends Queue<Job> {
    override async getJobState(id: string): ReturnType<JobQueue['getJobState']> {
      const [state] = await Promise.all([super.getJobState(id), emptyWrites.add()]);
      return state;
    }
  }
  let lastAdded: Promise<unknown> = Promise.resolve();
  return {
    open: (queue) =>
      new PrimaryQueue(nameOf(queue), { ...QUEUE_OPTIONS, ...shared, connection: producer }).on('error', onError),
    // Redis takes commands in the order of their arrival, so an acknowledgement need not wait a round trip for these.
    add(queue, jobs) {
      lastAdded = Promise.all(jobs.map(({ name, data, opts }) => queue.add(name, data, opts))).catch(onError);
      return endOfTurn();
    },
    consume: (queue, processor, concurrency) =>
      new Consumer(
        nameOf(queue),
        processor,
        {
          ...WORKER_OPTIONS,
          ...shared,
          concurrency,
          connection: connect({ maxRetriesPerRequest: null }),
        },
        createRedisBackend,
      ).on('error', onError),
    flush: () => lastAdded,
    checkRoom: () => producer.hset(`${prefix}:room`, 'checked', 1),
    disconnect() {
      for (const client of clients) client.disconnect();
    },
  };
}
