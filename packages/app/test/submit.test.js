import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Engine, submitRuns } from '@stepwell/engine';
import { DEFAULT_LIMITS } from '@stepwell/expressions';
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
  ({ definition } = await workspace.compile('now.yaml', 'steps: {a: {return: "${time.now()}"}}'));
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
  // It takes two seconds to prepare this run.
  const slow = {
    id: 'slow',
    inputs: new Map(),
    get ref() {
      spentMs += 2000;
      return undefined;
    },
  };
  await submitRuns(engine, definition, [slow, { id: 'next', inputs: new Map() }]);
  expect(await viewRuns(engine, ['slow', 'next'])).toMatchObject([{ status: 'queued' }, { status: 'queued' }]);
});
