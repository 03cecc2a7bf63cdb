import type { PoolView, QueueView } from '@stepwell/contract';
import { type Engine, SILENT_MS } from '@stepwell/engine';
import * as store from '@stepwell/store';
import { NotFound } from '../errors.ts';

const EMPTY = { pending: 0, checkedOut: 0, dead: 0, processed: 0, failed: 0 };

/** Every queue that has had an item, or has a pool, in ordinal order and as at one moment. */
export function describeQueues({ db, family }: Engine): Promise<QueueView[]> {
  return store.inSnapshot(db, (snapshot) => readQueues(snapshot, family));
}

export async function getQueue(engine: Engine, name: string): Promise<QueueView> {
  const queue = (await describeQueues(engine)).find((one) => one.name === name);
  if (queue) return queue;
  throw new NotFound(`There is no queue "${name}".`);
}

async function readQueues(db: store.Db, family: string | undefined): Promise<QueueView[]> {
  const totals = new Map((await store.queueTotals(db)).map(({ queue, ...counts }) => [queue, counts]));
  const latestDead = await store.findLatestDead(db, [...totals.keys()]);
  const pools = await store.listPools(db);
  const running = await store.countQueueRuns(db);
  const paused = new Set(await store.listPausedQueues(db));
  const live = await store.listLiveProcesses(db, SILENT_MS);
  const isDispatched = family === undefined && live.some(({ role }) => role === 'scheduler');

  return [...new Set([...totals.keys(), ...pools.map(({ queue }) => queue)])].sort().map((name) => {
    const own = pools.filter(({ queue }) => queue === name).map(toPoolView);
    const ofPool = own[0]?.status ?? 'no_pool';
    const status = ofPool === 'working' && !isDispatched ? 'no_scheduler' : ofPool;
    const counts = { ...(totals.get(name) ?? EMPTY), running: running.get(name) ?? 0 };
    const deadMark = latestDead.has(name) ? `${latestDead.get(name)}.${counts.dead}` : null;
    return {
      name,
      ...counts,
      deadMark,
      isPaused: paused.has(name),
      status,
      why: explain(name, status, own),
      pools: own,
    };
  });
}

function toPoolView(pool: store.StoredPool): PoolView {
  const { layer, isStarted, script, workflow, concurrency, intervalMs, dequeue, status } = pool;
  const requestsPerMinute = intervalMs ? Number((60_000 / intervalMs).toPrecision(12)) : null;
  return { layer, isStarted, script, workflow, concurrency, requestsPerMinute, dequeue, status };
}

function explain(name: string, status: QueueView['status'], pools: readonly PoolView[]): string {
  const pool = `The pool of the queue "${name}"`;
  switch (status) {
    case 'working':
    case 'overridden':
      return `${pool} is working.`;
    case 'paused':
    case 'stopped':
      return `${pool} is ${status}, and starts no item until: stepwell queues resume ${name}`;
    case 'no_workflow':
      return `${pool} runs the workflow "${pools[0]?.workflow}", which is not published.`;
    case 'inactive':
      return `${pool} is inactive: it works only while ${pools.map(({ layer }) => `"${layer}"`).join(' or ')} is the active workflow.`;
    case 'no_pool':
      return `The queue "${name}" has no pool, so its items wait for a script to take them, or for an entry in queues.json.`;
    case 'no_scheduler':
      return `${pool} waits for a scheduler: stepwell serve`;
  }
}

/** What became of the item that a pool started this run for, and what holds up its queue. */
export async function explainItemRun(engine: Engine, run: store.RunSummary): Promise<string | undefined> {
  const queue = (await describeQueues(engine)).find(({ name }) => name === run.queue);
  if (!queue) return undefined;
  if (!run.finished_at) return queue.status === 'working' ? undefined : queue.why;
  const item = await store.findItemOfRun(engine.db, run.key);
  if (item?.state === 'pending') return `It is ${run.status}, and its item is pending again. ${queue.why}`;
  if (item?.state !== 'dead') return undefined;
  return `It is ${run.status}, and its item is a dead letter: stepwell queues retry ${queue.name} ${item.ticket}`;
}
