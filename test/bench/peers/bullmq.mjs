// BullMQ alone: a job for each step, and no checkpoint. On Postgres its commits are not synced, as in Stepwell.
import { createPostgresBackend, Queue, runMigrations, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import pg from 'pg';
import { range, serve } from './serve.js';

const { databaseUrl, redisUrl, steps, concurrency, slots } = JSON.parse(process.argv[2]);
const backend = redisUrl ? undefined : createPostgresBackend;
const connection = redisUrl
  ? new Redis(redisUrl, { maxRetriesPerRequest: null })
  : new pg.Pool({ connectionString: databaseUrl, options: '-c search_path=bullmq -c synchronous_commit=off' });
if (!redisUrl) {
  const client = await connection.connect();
  await runMigrations(client).finally(() => client.release());
}

const queue = new Queue(
  'bench',
  { connection, streams: { events: { maxLen: 100 } }, defaultJobOptions: { removeOnComplete: true } },
  backend,
);
let finish;
const step = async ({ data: { index, n, left } }) => {
  if (left > 1) await queue.add('step', { index, n: n + 1, left: left - 1 });
  else finish(index, n + 1);
};
const worker = new Worker('bench', step, { connection }, backend);
await worker.waitUntilReady();

/** Takes each number through `left` jobs, with as many at a time as Stepwell has. */
function chains(numbers, left, atOnce = slots) {
  worker.concurrency = atOnce;
  const results = [];
  let open = numbers.length;
  return new Promise((resolve, reject) => {
    finish = (index, n) => {
      results[index] = n;
      if (--open === 0) resolve(results);
    };
    queue.addBulk(numbers.map((n, index) => ({ name: 'step', data: { index, n, left } }))).catch(reject);
  });
}

serve({
  runs: (count) => chains(range(count), steps),
  run: async (n) => (await chains([n], steps))[0],
  fanOut: (count) => chains(range(count), 1, concurrency),
});
