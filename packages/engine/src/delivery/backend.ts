import { setImmediate as endOfTurn } from 'node:timers/promises';
import { type Database, readInstallationId, removeJobs } from '@stepwell/store';
import {
  assertSchemaCompatibility,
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
import type { Capacity } from './capacity.ts';
import { Consumer } from './consumer.ts';
import type { Job } from './jobs.ts';
import type { MovingBackend } from './moves.ts';
import { postgresMoves } from './postgres-moves.ts';
import { redisMoves } from './redis-moves.ts';

export type JobQueue = Pick<
  Queue<Job>,
  'add' | 'getJobState' | 'getCountsPerPriority' | 'drain' | 'obliterate' | 'waitUntilReady' | 'close'
> & { readonly backend: MovingBackend };

export type NewJob = Parameters<Queue<Job>['addBulk']>[0][number];

/** BullMQ's classes, whichever store they are on. */
export interface Backend {
  open(queue: string): JobQueue;
  add(queue: JobQueue, jobs: NewJob[]): Promise<unknown>;
  consume(queue: string, processor: Processor<Job>, capacity: Capacity): Pick<Worker<Job>, 'run' | 'close'>;
  /** Removes a queue with its jobs. */
  remove(name: string, queue: JobQueue): Promise<unknown>;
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
/** Nothing reads the events that BullMQ writes, as for a stalled job. */
const QUEUE_OPTIONS = { streams: { events: { maxLen: 100 } } };

const addAll = (queue: JobQueue, jobs: NewJob[]): Promise<unknown> =>
  Promise.all(jobs.map(({ name, data, opts }) => queue.add(name, data, opts)));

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
  const createBackend = postgresMoves(database.jobsDb);
  return {
    open: (queue) =>
      new Queue(nameOf(queue), { connection, skipMetasUpdate: true }, createBackend).on('error', onError),
    add: addAll,
    consume: (queue, processor, capacity) =>
      new Consumer(nameOf(queue), processor, { ...WORKER_OPTIONS, connection }, createBackend)
        .within(capacity)
        .on('error', onError),
    remove: (name) => removeJobs(database.jobsDb, nameOf(name)),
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
  let added = Promise.resolve();
  return {
    open: (queue) =>
      new PrimaryQueue(nameOf(queue), { ...QUEUE_OPTIONS, ...shared, connection: producer }, redisMoves).on(
        'error',
        onError,
      ),
    // No slot waits for the answer, since the scheduler makes up for a lost job.
    add(queue, jobs) {
      added = Promise.all([added, addAll(queue, jobs).catch(onError)]).then(() => {});
      return endOfTurn();
    },
    consume: (queue, processor, capacity) =>
      new Consumer(
        nameOf(queue),
        processor,
        {
          ...WORKER_OPTIONS,
          ...shared,
          connection: connect({ maxRetriesPerRequest: null }),
        },
        redisMoves,
      )
        .within(capacity)
        .on('error', onError),
    remove: (_, queue) => queue.obliterate({ force: true }),
    flush: () => added,
    checkRoom: () => producer.hset(`${prefix}:room`, 'checked', 1),
    disconnect() {
      for (const client of clients) client.disconnect();
    },
  };
}
