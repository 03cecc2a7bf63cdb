import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Engine, submitRuns } from '@stepwell/engine';
import { DEFAULT_LIMITS } from '@stepwell/expressions';
import { findRunAnswer } from '@stepwell/store';
import { openEmbedded } from '@stepwell/store/embedded';
import { Workspace } from '@stepwell/workspace';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { viewRuns } from '../src/runs/find.ts';

const dataDir = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-submit-'));
let engine;
let definition;

const readClock = (behindMs) => engine.clock.note(new Date(Date.now() - behindMs), performance.now());

/** Nothing works for this engine, so a run that was left to a job stays queued. */
async function submit(...starts) {
  await submitRuns(
    engine,
    definition,
    starts.map((start) => ({ inputs: new Map(), ...start })),
  );
  return viewRuns(
    engine,
    starts.map(({ id }) => id),
  );
}

beforeAll(async () => {
  const database = await openEmbedded({ dataDir, template: 'dist/database-template.tar.gz' });
  engine = new Engine({ database, limits: DEFAULT_LIMITS, publicUrl: '', log: () => {} });
  const workspace = new Workspace({ workspace: dataDir, dataDir, limits: DEFAULT_LIMITS });
  ({ definition } = await workspace.compile('now.yaml', 'steps: {a: {return: "${[time.now(), run.url]}"}}'));
}, 120_000);
beforeEach(() => readClock(0));
afterEach(() => vi.restoreAllMocks());
afterAll(async () => {
  await engine.close();
  fs.rmSync(dataDir, { recursive: true });
});

test("a run's first steps are settled as it is stored", async () => {
  expect(await submit({ id: 'plain' })).toMatchObject([{ status: 'completed' }]);
});

test('a run that comes after the machine has slept does not start in the past', async () => {
  const wokeAt = Date.now();
  readClock(8 * 3600_000);
  const [run] = await submit({ id: 'woken' });
  expect(Date.parse(run.createdAt)).toBeGreaterThan(wokeAt - 1000);
  expect(run.status).toBe('queued');
});

test('a run with large variables is left to a job', async () => {
  const variables = new Map([['text', 'x'.repeat(100_000)]]);
  expect(await submit({ id: 'forked', variables })).toMatchObject([{ status: 'queued' }]);
});

test('inputs are read before the transaction, which Postgres would end if that took long', async () => {
  const transaction = vi.spyOn(engine.db, 'transaction');
  const seen = new Set();
  const rows = new Proxy(['x'.repeat(100_000)], {
    get(list, key) {
      seen.add(transaction.mock.calls.length);
      return list[key];
    },
  });
  expect(await submit({ id: 'large', inputs: new Map([['rows', rows]]) })).toMatchObject([{ status: 'queued' }]);
  expect([...seen, transaction.mock.calls.length]).toEqual([0, 1]);
});

test('a known id starts nothing, even with inputs that a new run would be refused for', async () => {
  const inputs = new Map([['text', 'x'.repeat(DEFAULT_LIMITS.valueBytes)]]);
  await submit({ id: 'known' });
  expect(await submitRuns(engine, definition, [{ id: 'known', inputs }])).toEqual([false]);
  await expect(submit({ id: 'unknown', inputs })).rejects.toThrow('limits.valueBytes');
});

test('a batch whose first steps are slow is left to jobs, all of it', async () => {
  const now = performance.now.bind(performance);
  let spentMs = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => now() + spentMs);
  vi.spyOn(engine.clock, 'now').mockImplementation(() => new Date());
  // The step of each run takes two seconds, when it asks for the run's address.
  vi.spyOn(engine, 'publicUrl', 'get').mockImplementation(() => {
    spentMs += 2000;
    return '';
  });
  await submit({ id: 'slow' }, { id: 'next' });
  expect(await viewRuns(engine, ['slow', 'next'])).toMatchObject([{ status: 'queued' }, { status: 'queued' }]);
});

/** How many commits have stored the runs whose ids start so. */
async function commitsOf(prefix) {
  const runs = engine.db.selectFrom('stepwell.runs').select('xmin').distinct();
  return (await runs.where('id', 'like', `${prefix}%`).execute()).length;
}

test.for([
  ['at once', 'completed', undefined],
  ['through a job', 'queued', 'a reason'],
])(
  'concurrent starts %s share a commit, whatever repeats and bad requests come with them',
  async ([way, status, force]) => {
    const start = (name, more) => ({ id: `${way} ${name}`, inputs: new Map(), force, ...more });
    await submitRuns(engine, definition, [start('old')]);
    const answers = await Promise.allSettled(
      [
        [start('new 1')],
        [start('old')],
        [start('new 2'), start('new 3')],
        [start('good'), start('bad', { cwd: '\n' })],
        [start('new 1')],
        [start('new 4')],
      ].map((starts) => submitRuns(engine, definition, starts)),
    );
    expect(answers.map(({ value, reason }) => value ?? reason.message)).toEqual([
      [true],
      [false],
      [true, true],
      expect.stringContaining('printable'),
      [false],
      [true],
    ]);
    const ids = ['new 1', 'new 2', 'new 3', 'new 4', 'good', 'bad'].map((name) => `${way} ${name}`);
    expect(await viewRuns(engine, ids)).toMatchObject(Array(4).fill({ status }));
    expect(await commitsOf(`${way} new`)).toBe(1);
  },
);

test('a definition that has been pruned since its last start is stored again', async () => {
  await submit({ id: 'before pruning' });
  await engine.db.deleteFrom('stepwell.definitions').execute();
  await submit({ id: 'after pruning' });
  expect(await engine.db.selectFrom('stepwell.definitions').select('hash').execute()).toHaveLength(1);
});

test('look-ups that share a statement each get their own answer, whatever the others ask for', async () => {
  await submit({ id: 'first' }, { id: 'second' });
  const ids = ['second', 'nul\0', 'first', 'missing', 'second'];
  const found = await Promise.all(ids.map((id) => findRunAnswer(engine.db, id)));
  expect(found.map((run) => run?.id)).toEqual(['second', undefined, 'first', undefined, 'second']);
});
