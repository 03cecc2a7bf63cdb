import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openEmbedded } from '../src/embedded/embedded.ts';
import * as store from '../src/index.ts';
import { foldedLater, foldedParametersOf, given, Prepared } from '../src/sql/rows.ts';
import * as types from '../src/tables/columns.ts';

const dataDir = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-writes-'));
let database;
const ask = async (text, db = database.db) => (await sql.raw(text).execute(db)).rows;

beforeAll(async () => {
  database = await openEmbedded({ dataDir, template: 'dist/database-template.tar.gz' });
}, 120_000);
afterAll(async () => {
  await database.close();
  fs.rmSync(dataDir, { recursive: true });
});

test('rows reach Postgres as they are', async () => {
  const tricky = fc.constantFrom(
    '"',
    '\\',
    '\\n',
    '\n',
    '\u0001',
    'NULL',
    'null',
    '{',
    '}',
    ',',
    ' ',
    'é',
    '😀',
    '\u2028',
  );
  const text = fc.string({ unit: tricky, maxLength: 4 });
  const row = fc.record({
    id: fc.integer(),
    text: fc.option(text),
    json: fc.option(text.map((one) => JSON.stringify([`${one}\0\ud800`]))),
    at: fc.option(fc.date({ min: new Date(0), noInvalidDate: true })),
    flag: fc.option(fc.boolean()),
  });
  const columns = { text: types.text, id: types.integer, json: types.json, at: types.timestamp, flag: types.boolean };
  await fc.assert(
    fc.asyncProperty(fc.array(row, { maxLength: 4 }), async (rows) => {
      expect((await sql`select * from ${given(columns, rows)}`.execute(database.db)).rows).toEqual(rows);
    }),
    { seed: 10, numRuns: 300 },
  );

  const folded = new Prepared(sql`select * from ${foldedLater(columns, sql`true`, 1)}`);
  await fc.assert(
    fc.asyncProperty(row, row, fc.subarray(Object.keys(columns)), async (usual, other, differing) => {
      const rows = Array.from({ length: 20 }, (_, id) => ({ ...usual, id }));
      for (const name of differing) rows[7][name] = other[name];
      expect(await folded.execute(database.db, foldedParametersOf(columns, rows))).toEqual(rows);
    }),
    { seed: 10, numRuns: 100 },
  );
});

/** Stores a run with `tasks` claimed tasks and as many changes, and gives the first claim. */
async function storeRun(tasks = 1) {
  const run = randomUUID();
  const [{ revision }] = await ask(`
    with tasks as (
      insert into stepwell.tasks (run, id, root, kind, state, queue, priority, attempt, crashes, delivery, is_cancelled, at_most_once, claim)
      select '${run}', id, '${run}', 'call', 'running', '', 0, 1, 0, 1, false, false, 'mine' from generate_series(1, ${tasks}) as id
    ), changes as (
      insert into stepwell.run_changes select '${run}', version, false, '[]' from generate_series(1, ${tasks}) as version
    )
    insert into stepwell.runs (key, id, root, depth, workflow, definition, status, options, inputs)
    values ('${run}', '${run}', '${run}', 0, 'w', 'd', 'running', '{}', '{}') returning xmin as revision`);
  return { run, id: 1, claim: 'mine', revision };
}

test.for([
  ['holds', () => {}, 0],
  ['another checkpoint came first', ({ run }) => ask(`update stepwell.runs set version = 0 where key = '${run}'`), 2],
  ['the claim has moved on', ({ run }) => ask(`update stepwell.tasks set claim = 'other' where run = '${run}'`), 2],
  ['the run is gone', ({ run }) => ask(`delete from stepwell.runs where key = '${run}'`), 2],
  ['the clock is wrong', (_, precondition) => precondition.now.setTime(Date.now() - 60_000), 2],
])('a write with a precondition stores all or nothing: %s', async ([, meanwhile, left]) => {
  const claims = [await storeRun(), await storeRun()];
  const precondition = { claims, now: new Date() };
  await meanwhile(claims[1], precondition);
  const writes = new store.Writes();
  writes.doneTasks.push(...claims);
  const revision = await store.write(database.db, writes, precondition);
  const tasks = await ask(`select from stepwell.tasks where run in ('${claims[0].run}', '${claims[1].run}')`);
  expect([tasks.length, revision === undefined]).toEqual([left, left > 0]);
});

test("a small run's end reads its own rows alone, though the statistics know only a wide run", async () => {
  await storeRun(20_000);
  await ask('analyze stepwell.tasks, stepwell.run_changes; discard plans');
  const READ = `select sum(pg_stat_get_xact_tuples_returned(oid))::int as rows from pg_class where relname ~ '^(tasks|run_changes)'`;
  // Postgres keeps a plan from the sixth time on.
  for (let time = 0; time < 7; time += 1) {
    const { run } = await storeRun();
    await database.db.transaction().execute(async (db) => {
      const [before] = await ask(READ, db);
      expect(await store.readChanges(db, [{ run, version: 0 }])).toHaveLength(1);
      const writes = new store.Writes();
      writes.endedRuns.push({ run });
      writes.outdated.push({ run });
      await store.write(db, writes);
      expect((await ask(READ, db))[0].rows - before.rows).toBeLessThan(10);
    });
    expect(await ask(`select from stepwell.tasks where run = '${run}'`)).toEqual([]);
  }
});

test('a run is read back with its kind', async () => {
  const { db } = database;
  const writes = new store.Writes();
  for (const [workflow, kind] of [
    ['flow', 'workflow'],
    ['script:a.js', 'workflow'],
    ['named', 'script'],
  ]) {
    const key = randomUUID();
    const run = { key, id: key, root: key, depth: 0, definition: 'd', status: 'queued', options: '{}', inputs: '{}' };
    writes.newRuns.push({ ...run, workflow, kind });
  }
  await store.write(db, writes);
  const keys = writes.newRuns.map(({ key }) => key);
  for (const runs of [await store.readOpenRuns(db, keys), await store.findRunSummaries(db, keys)]) {
    const kinds = Object.fromEntries(runs.map(({ workflow, kind }) => [workflow, kind]));
    expect(kinds).toEqual({ flow: 'workflow', 'script:a.js': 'workflow', named: 'script' });
  }
});
