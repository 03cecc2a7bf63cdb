// Each query against rows that it must find, and rows that differ in one way and that it must pass over.
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import * as store from '../src/index.ts';
import { openDatabase } from './support.js';

const { db, ask } = await openDatabase();

/** Parsing and printing it again would change its keys' order, its digits and its spaces. */
const EXACT = '{"b": 1.50, "1": 12345678901234567890123, "a": "\\u0000"}';
const NOW = new Date();

const DEFAULTS = {
  runs: { depth: 0, workflow: 'w', definition: 'd', status: 'running', options: '{}', inputs: '{}' },
  tasks: {
    kind: 'call',
    queue: '',
    priority: 0,
    attempt: 1,
    crashes: 0,
    delivery: 1,
    is_cancelled: false,
    at_most_once: false,
  },
  items: { fork: 1, is_item: true, path: 'each', key: 'k', stage: 's' },
  history: { path: 'a', status: 'completed', count: 1, started_at: NOW, finished_at: NOW },
  notes: { kind: 'k', path: 'a', is_applied: true, facts: EXACT },
  slots: { capacity: 1, priority: 0 },
  tracked_runs: { workflow: 'w', started_at: NOW },
  tracked_totals: { workflow: 'w', module: 'm', trail: '', stage: 's', state: 'pending' },
};

function insert(table, shared, rows = [{}]) {
  const whole = rows.map((row) => ({ ...DEFAULTS[table], ...shared, ...row }));
  return db.insertInto(`stepwell.${table}`).values(whole).execute();
}

async function addRun(columns) {
  const key = randomUUID();
  await insert('runs', { key, id: key, root: key, ...columns });
  return key;
}

const each = (name, rows) => rows.map((row) => row[name]);

test('runs are counted, found by id, and failed with their family', async () => {
  const root = await addRun({ id: 'root', workflow: 'top' });
  for (const finished_at of [null, null, NOW])
    await addRun({ root, parent: root, status: finished_at ? 'completed' : 'running', finished_at });
  expect(new Set(await store.countUnfinishedRuns(db))).toEqual(
    new Set([
      { workflow: 'top', status: 'running', count: 1 },
      { workflow: 'w', status: 'running', count: 2 },
    ]),
  );
  expect(new Set(await store.countChildRuns(db, root))).toEqual(
    new Set([
      { module: 'w', state: 'running', count: 2 },
      { module: 'w', state: 'completed', count: 1 },
    ]),
  );
  expect((await store.lockRunIds(db, ['root', 'free'])).known).toEqual(new Set(['root']));
  expect(await store.abandonFamily(db, root, '{}')).toHaveLength(3);
  expect(await store.listAttention(db, { run: 'root' }, 0, 5)).toMatchObject([{ kind: 'failed_run', total: 1 }]);
});

test('a reopened run keeps its inputs unless it is given others, and its awaited child counts as queued', async () => {
  const root = await addRun({ inputs: EXACT });
  const child = await addRun({ root, parent: root, status: 'failed', finished_at: NOW });
  await db.transaction().execute(async (transaction) => {
    await store.noteReopened(transaction, root, undefined);
    await store.noteAwaited(transaction, [child], root);
  });
  expect(await store.readRunValues(db, root)).toMatchObject({ inputs: EXACT });
  expect(await store.findRunSummary(db, child)).toMatchObject({ status: 'queued', finished_at: null });
  await store.noteReopened(db, child, EXACT);
  expect(await store.readRunValues(db, child)).toMatchObject({ inputs: EXACT });
  expect(await store.findRunSummary(db, child)).toMatchObject({ status: 'failed' });
});

test("a run's rejected start, signals and approvers are kept", async () => {
  const run = await addRun();
  await store.keepRejectedStart(db, run, EXACT);
  expect([await store.takeRejectedStart(db, run), await store.takeRejectedStart(db, run)]).toEqual([EXACT, undefined]);

  for (const name of ['z', 'a', 'z']) await store.keepSignal(db, run, name, '1');
  expect(await store.countSignals(db, run)).toEqual([
    { name: 'z', count: 2 },
    { name: 'a', count: 1 },
  ]);

  await insert('tasks', { run, root: run, id: 1, kind: 'approval', state: 'waiting', path: 'ask' });
  for (const rule of [
    { approvers: ['a,"b"', 'NULL'], allowSelf: false },
    { approvers: null, allowSelf: true },
  ]) {
    await store.saveDeciders(db, run, 1, rule);
    expect(await store.listDeciders(db, run)).toEqual([{ path: 'ask', ...rule }]);
  }
});

test('claims are listed by worker, and are abandoned once their worker is gone', async () => {
  const [run, live, gone] = [randomUUID(), randomUUID(), randomUUID()];
  await store.registerProcess(db, live, 'worker', []);
  await insert('tasks', { run, root: run, workflow: 'w', state: 'running', claim: 'c' }, [
    { id: 1, worker: live },
    { id: 2, worker: gone, crashes: 2 },
    { id: 3, worker: live, state: 'ready', crashes: 3 },
    { id: 4, state: 'waiting', crashes: 3 },
  ]);
  expect(await store.listClaims(db, live)).toEqual([{ run, id: 1, root: run, claim: 'c', is_cancelled: false }]);
  expect(await store.listAbandoned(db, 5, undefined)).toEqual([{ run, id: 2, root: run, claim: 'c' }]);
  expect(await store.listAbandoned(db, 5, randomUUID())).toEqual([]);
  expect([await store.countCrashed(db, 2, run), await store.countCrashed(db, 2, randomUUID())]).toEqual([2, 0]);
  expect(await store.countRunning(db)).toEqual([{ queue: '', priority: 0, workflow: 'w', count: 2 }]);
});

test("a slot passes from an ended run to the next, and is taken from others for a process's own family", async () => {
  const runs = [await addRun(), await addRun(), await addRun()];
  await insert(
    'slots',
    { key: 'k' },
    runs.map((run, at) => ({ run, root: run, is_held: at === 0 })),
  );
  const holders = async () => each('run', await ask('select run from stepwell.slots where is_held'));
  await store.admit(db, [], [runs[0]], undefined);
  expect(await holders()).toEqual([runs[1]]);
  await store.admit(db, ['k'], [], runs[2]);
  expect(await holders()).toEqual([runs[2]]);
});

test("a lock's holders are listed once each", async () => {
  const [first, second] = [await addRun(), await addRun()];
  const requests = [first, first, second].map((run, id) => ({
    run,
    id,
    root: run,
    key: 'k',
    capacity: 2,
    holding: null,
  }));
  await store.grantLocks(db, { requests, releases: [] }, undefined);
  expect(await store.listLockHolders(db, 'k')).toEqual([{ id: first, root: first }]);
});

test('a replay chooses among parked items, and takes those that were given up only by name', async () => {
  const run = randomUUID();
  await insert('items', { run, state: 'dead', parked: EXACT }, [
    { id: 1 },
    { id: 2, is_given_up: true },
    { id: 3, state: 'cancelled', parked: '"other"', fork: 3, is_item: false },
    { id: 4, parked: null },
    { id: 5, state: 'completed' },
  ]);
  expect(each('id', await store.listParked(db, run))).toEqual([1, 3]);
  expect(await store.readParked(db, run, [2, 4, 5])).toMatchObject([{ id: 2, parked: EXACT }]);
  expect(await store.readParked(db, run, [])).toEqual([]);
  expect(each('id', await store.listCancelledIn(db, run, [1, 3]))).toEqual([3]);
  expect(each('id', await store.listParkedWith(db, run, ['other']))).toEqual([3]);
  expect(each('id', await store.listParkedWith(db, run, undefined))).toEqual([1, 2, 3]);
  expect(await store.listParkedIds(db, run, {})).toEqual([1]);
  expect(await store.listParkedIds(db, run, { ids: [2] })).toEqual([2]);
  expect(await store.listGivenUp(db, run)).toEqual([2]);

  await store.repark(db, [{ run, id: 3, parked: EXACT }]);
  expect(await store.readParked(db, run, [3])).toMatchObject([{ parked: EXACT }]);

  const states = async () =>
    each('state', await ask(`select state from stepwell.items where run = '${run}' order by id`));
  await store.moveItems(db, { run, fork: 1, from: 2, was: 'dead', state: 'pending' });
  expect(await states()).toEqual(['dead', 'dead', 'cancelled', 'pending', 'completed']);
  await store.moveItems(db, { run, fork: 1, from: 2, was: 'dead', state: 'cancelled' });
  expect(await states()).toEqual(['dead', 'cancelled', 'cancelled', 'pending', 'completed']);
});

test('an onward pass reads its journal, and sets aside the steps that it counts again', async () => {
  const run = await addRun();
  await insert('notes', { run }, [
    { entry: 1 },
    { entry: 2, path: 'b' },
    { entry: 8 },
    { entry: 9, is_applied: false },
  ]);
  const notes = await store.listJournalNotes(db, { run, paths: ['a'], until: 5 });
  expect(notes).toMatchObject([{ entry: 1, facts: EXACT }, { entry: 9 }]);

  await insert('history', { run }, [
    { entry: 3, input: '123456789012345' },
    { entry: 4, attempt: 1, input: EXACT },
    { entry: 5, path: 'b' },
  ]);
  expect(await store.findLongNumber(db, run, ['a', 'b'], 4)).toBe('a');
  expect(await store.findLongNumber(db, run, ['a', 'b'], 3)).toBeUndefined();

  expect(await store.listTrimmedPaths(db, run)).toEqual([]);
  await insert('trims', { run, paths: ['a'] });
  expect(await store.listTrimmedPaths(db, run)).toEqual(['a']);
  await store.clearForPass(db, run, 0, ['a']);
  expect(await ask(`select entry from stepwell.history where run = '${run}' and is_replayed`)).toEqual([{ entry: 3 }]);
});

test("the files in force are the root's and the active layer's", async () => {
  const file = (path, layer, more) => ({ path, layer, kind: 'events', entries: EXACT, faults: null, ...more });
  const files = [
    file('a', 'on', { faults: '[]' }),
    file('b', 'off', { faults: '[]' }),
    file('c', null),
    file('d', null, { kind: 'tools', faults: '[]' }),
  ];
  const folders = ['off', 'on'].map((name) => ({ name, folder: EXACT }));
  await store.replaceFiles(db, files.toReversed(), folders.toReversed());
  expect([await store.listFiles(db), await store.listFolders(db)]).toEqual([files, folders]);

  const since = () => ask('select since::text from stepwell.active_layer');
  await ask(`update stepwell.active_layer set since = '2020-01-01'`);
  const before = await since();
  await store.switchLayer(db, null);
  expect([await store.readActiveLayer(db), await since()]).toEqual([null, before]);
  await store.switchLayer(db, 'on');
  expect(await since()).not.toEqual(before);
  await store.holdActiveLayer(db);
  expect(await store.readActiveLayer(db)).toBe('on');
  expect(each('path', await store.listFilesInForce(db, 'events'))).toEqual(['c', 'a']);
  expect(await store.listBrokenFiles(db)).toEqual(['a']);

  await store.saveDefinition(db, { hash: 'd', file: '1', source: '1', program: '1' });
  const layers = [null, 'on', 'off'];
  await store.replaceWorkflows(
    db,
    layers.map((layer) => ({ name: `in ${layer}`, definition: 'd', layer })),
  );
  const inactive = await Promise.all(layers.map((layer) => store.findInactiveLayer(db, `in ${layer}`)));
  expect(inactive).toEqual([undefined, undefined, 'off']);

  const event = { at: NOW, kind: 'event', topic: 't', depth: 0, bytes: 1, facts: EXACT, heard: ['w'] };
  await store.holdEvent(db, { ...event, id: 1, files: ['a'] });
  await store.holdEvent(db, { ...event, id: 2, files: ['a', 'c'] });
  await store.releaseEvents(db);
  expect(await ask(`select * from stepwell.events where kind = 'event'`)).toMatchObject([
    { ...event, files: ['a', 'c'] },
  ]);
});

test('queues are paused, restarted and cleared one at a time or all together', async () => {
  const pools = ['a', 'b'].map((queue) => ({
    queue,
    layer: null,
    definition: 'd',
    concurrency: 1,
    intervalMs: 60_000,
    dequeue: 'fifo',
  }));
  await store.replacePools(db, pools);
  const statuses = async () => each('status', await store.listPools(db));
  await store.stopPools(db);
  await store.restartPools(db, 'a');
  expect(await statuses()).toEqual(['working', 'stopped']);
  await store.restartPools(db);
  await store.setPaused(db, false);
  await store.setPaused(db, true, 'b');
  expect([await statuses(), await store.listPausedQueues(db)]).toEqual([['working', 'paused'], ['b']]);

  for (const [queue, id] of ['a1', 'a2', 'a3', 'b2']) await store.enqueueItem(db, { queue, id, dataJson: '1' });
  await store.recordQueueStart(db, 'a');
  expect(await ask('select name from stepwell.queues where last_start is not null')).toEqual([{ name: 'a' }]);
  await store.checkOutNext(db, 'a', 'fifo', { run: randomUUID() });
  for (const id of '12') await store.withdrawQueueEntry(db, { queue: 'a', id });
  expect([await store.clearQueue(db, 'a'), await store.clearQueue(db, 'b')]).toEqual([2, 1]);
});

test('documents are counted, weighed and previewed as their stored text', async () => {
  for (const [collection, key] of ['ca', 'cb', 'cc', 'da'])
    await store.putDocument(db, { collection, key }, EXACT, NOW);
  expect(await store.countDocuments(db, 'c')).toBe(3);
  expect(await store.listCollections(db)).toEqual([
    { collection: 'c', count: 3 },
    { collection: 'd', count: 1 },
  ]);
  expect(await store.weighDocuments(db, 'c', { limit: 2 })).toBe(2 * (1 + EXACT.length));
  expect(await store.weighDocuments(db, 'none', { limit: 2 })).toBe(0);
  expect(await store.previewDocuments(db, 'c', 'a', 1)).toEqual([
    { key: 'b', createdAt: NOW, updatedAt: NOW, bytes: EXACT.length, preview: EXACT },
  ]);
});

test('a search document that is replaced loses its passages', async () => {
  for (const title of ['cats', 'dogs']) {
    await store.resetSearchDocument(db, { id: 'd', title, uri: null, content_type: 'text/plain', source_name: title });
    await store.addPassages(db, 'd', [{ number: 0, text: title, words: title }]);
  }
  const hits = async (term) => (await store.searchDocuments(db, [term], { scope: null, limit: 5, offset: 0 })).hits;
  expect([await hits('cat'), await hits('dog')]).toMatchObject([[], [{ title: 'dogs', source_name: 'dogs' }]]);
  expect([await store.deleteSearchDocument(db, 'd'), await store.deleteSearchDocument(db, 'd')]).toEqual([true, false]);
});

test('chunks are read for just the blobs that are asked for', async () => {
  const blobs = ['a', 'b'].map((sha256) => ({ id: randomUUID(), sha256, size: 1, bytes: Buffer.from(sha256) }));
  await store.addSmallBlobs(db, blobs);
  expect(await store.readChunks(db, [blobs[1].id], 0)).toEqual([blobs[1]]);
});

test('tracked runs and items are added up for a workflow or a run', async () => {
  await insert('tracked_runs', { status: 'running' }, [{ id: 'r' }, { id: 's' }, { id: 't', workflow: 'bare' }]);
  await insert('tracked_totals', {}, [
    { digest: '1', run: 'r', count: 2 },
    { digest: '2', run: 's', count: 3 },
    { digest: '3', workflow: 'emptied', count: 0 },
    { digest: '4', workflow: 'lone', stage: 'a', count: 1 },
  ]);
  const counts = async (scope) => [
    each('count', await store.listTrackedTotals(db, scope)),
    each('count', await store.countTrackedRuns(db, scope)),
  ];
  expect(await counts({})).toEqual([[1, 5], [3]]);
  expect(await counts({ workflow: 'w' })).toEqual([[5], [2]]);
  expect(await counts({ run: 'r' })).toEqual([[2], [1]]);
  expect(await store.listTrackedWorkflows(db)).toEqual(['bare', 'lone', 'w']);
});
