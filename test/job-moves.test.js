// Stepwell's batched moves against BullMQ's own, on the same stores.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { createPostgresBackend, createRedisBackend, Queue, Worker } from 'bullmq';
import fc from 'fast-check';
import { Redis } from 'ioredis';
import { describe } from 'vitest';
import { migrateBroker } from '../packages/engine/src/delivery/backend.ts';
import { postgresMoves } from '../packages/engine/src/delivery/postgres-moves.ts';
import { redisMoves } from '../packages/engine/src/delivery/redis-moves.ts';
import { openPostgres } from '../packages/store/src/index.ts';
import { servers, test } from './support/fixtures.js';
import { until } from './support/until.js';

const STORES = {
  async redis({ own }) {
    const connection = new Redis(servers.redisUrl, { maxRetriesPerRequest: null });
    await own({ close: () => connection.disconnect() });
    return { connection, ours: redisMoves, theirs: createRedisBackend };
  },
  async postgres({ own, open }) {
    const database = await own(openPostgres((await open('postgres')).databaseUrl, 2));
    await migrateBroker(database);
    return { connection: database.queuePool, ours: postgresMoves(database.jobsDb), theirs: createPostgresBackend };
  },
};

const IDS = ['a', 'b', 'c', 'd', 'e', 'f'];
const job = fc.record({ id: fc.constantFrom(...IDS), priority: fc.constantFrom(0, 1, 2, 12_003) });
const rounds = fc.array(
  fc.record({
    added: fc.array(job, { maxLength: 4 }),
    completed: fc.nat(3),
    taken: fc.nat(3),
    isPaused: fc.nat(4).map((n) => n === 2),
  }),
  {
    maxLength: 6,
  },
);

/** Plays the rounds, each kind of move together or one at a time, and gives what BullMQ's own reads then show. */
async function play(queue, played, together) {
  const each = async (list, move) => {
    const results = [];
    for (const one of list) results.push(together ? move(one) : await move(one));
    return Promise.all(results);
  };
  const [held, seen] = [[], []];
  const hold = (fetched) =>
    fetched.flatMap((one) => (one?.[0] ? { id: one[1], data: JSON.parse(one[0].data), opts: {} } : []));
  for (const { added, completed, taken, isPaused } of played) {
    await (isPaused ? queue.pause() : queue.resume());
    await each(added, ({ id, priority }) => queue.add('task', { id, priority }, { jobId: id, priority }));
    const next = await each(held.splice(0, completed), (done) =>
      queue.backend.moveToCompleted(done, null, true, 't', true),
    );
    held.push(...hold(next.map(({ result }) => result)));
    held.push(...hold(await each(Array(taken).fill('t'), (token) => queue.backend.moveToActive(token))));
    const states = await Promise.all(
      IDS.map(async (id) => [await queue.getJobState(id), (await queue.getJob(id))?.data]),
    );
    seen.push({ held: [...held], states, counts: await queue.getCountsPerPriority([0, 1, 2, 12_003]) });
  }
  await queue.obliterate({ force: true });
  return seen;
}

describe.runIf(servers).concurrent.for(Object.keys(STORES))('jobs in %s', (store) => {
  test("moves in batches leave a queue as BullMQ's own would", async ({ own, open, expect }) => {
    const { connection, ours, theirs } = await STORES[store]({ own, open });
    const [batched, single] = await Promise.all(
      [ours, theirs].map((backend) => own(new Queue(randomUUID(), { connection, lockDuration: 30_000 }, backend))),
    );
    const agree = async (played) => {
      expect(await play(batched, played, true)).toEqual(await play(single, played, false));
    };
    await fc.assert(fc.asyncProperty(rounds, agree), { seed: 24, numRuns: 25 });
  });

  test("BullMQ's own worker is woken for a job, and takes over one that has stalled", async ({ own, open, expect }) => {
    const { connection, ours, theirs } = await STORES[store]({ own, open });
    const queue = await own(new Queue(randomUUID(), { connection }, ours));
    await queue.add('task', { n: 1 }, { jobId: 'stuck', priority: 1 });
    await queue.backend.moveToActive('late');
    await queue.backend.extendLock('stuck', 'late', 1);

    const [done, gate] = [[], new AbortController()];
    const work = async ({ data }) => {
      done.push(data.n);
      await sleep(60_000, undefined, { signal: gate.signal }).catch(() => {});
    };
    await own(
      new Worker(queue.name, work, { connection, stalledInterval: 50, drainDelay: 600, concurrency: 2 }, theirs),
    );
    await own({ close: () => gate.abort() });
    await until(() => done.length === 1);
    await queue.backend.moveToCompleted({ id: 'stuck' }, null, true, 'late', false);
    expect(await queue.getJobState('stuck')).toBe('active');

    await queue.add('task', { n: 2 }, { jobId: 'new', priority: 1 });
    await until(() => done.length === 2);
    expect(done).toEqual([1, 2]);
  });
});
