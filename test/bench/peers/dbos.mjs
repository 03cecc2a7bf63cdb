// DBOS, with its client in the process that does the work.
import { DBOS } from '@dbos-inc/dbos-sdk';
import { range, serve } from './serve.js';

// The best of pools from 5 to 50 connections, and of polls from 1 to 20 ms.
const [POOL_SIZE, POLL_MS] = [10, 1];

const { databaseUrl, isQueued, steps, concurrency } = JSON.parse(process.argv[2]);
const increment = DBOS.registerStep(async (n) => n + 1, { name: 'increment' });
const inQueue = isQueued ? { queueName: 'bench' } : {};

const chain = DBOS.registerWorkflow(
  async (first) => {
    let n = first;
    for (let step = 0; step < steps; step += 1) n = await increment(n);
    return n;
  },
  { name: 'chain' },
);
const item = DBOS.registerWorkflow((n) => increment(n), { name: 'item' });

/** A queued workflow's handle polls, so one query first waits for them all. */
async function resultsOf(handles) {
  if (isQueued && handles.length > 1) await DBOS.waitAll(handles, { pollingIntervalMs: 50 });
  return Promise.all(handles.map((handle) => handle.getResult({ pollingIntervalMs: POLL_MS })));
}

/** In process, steps start in order as others end, which recovery needs. Queued, each item is a child workflow. */
const fanOut = DBOS.registerWorkflow(
  async (count) => {
    if (isQueued)
      return resultsOf(await Promise.all(range(count).map((n) => DBOS.startWorkflow(item, { queueName: 'items' })(n))));
    const results = [];
    let next = 0;
    const lane = async () => {
      for (let n = next++; n < count; n = next++) results[n] = await increment(n);
    };
    await Promise.all(range(concurrency).map(lane));
    return results;
  },
  { name: 'fanOut' },
);

DBOS.setConfig({ name: 'bench', systemDatabaseUrl: databaseUrl, systemDatabasePoolSize: POOL_SIZE, logLevel: 'error' });
await DBOS.launch();
if (isQueued) await DBOS.registerQueue('bench', { minPollingIntervalMs: POLL_MS });

const start = (n) => DBOS.startWorkflow(chain, inQueue)(n);
serve({
  runs: async (count) => resultsOf(await Promise.all(range(count).map(start))),
  run: async (n) => (await resultsOf([await start(n)]))[0],
  async fanOut(count) {
    if (isQueued) await DBOS.registerQueue('items', { minPollingIntervalMs: 20, workerConcurrency: concurrency });
    return fanOut(count);
  },
});
