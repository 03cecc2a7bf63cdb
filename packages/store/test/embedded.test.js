import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { openEmbedded, POSTGRES_MAJOR } from '../src/embedded/embedded.ts';
import { keepUp } from '../src/embedded/upkeep.ts';
import { migrate } from '../src/migrations/migrate.ts';
import { Prepared } from '../src/sql/rows.ts';

const dataDir = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-store-'));
let database;
const ask = async (text) => (await sql.raw(text).execute(database.db)).rows;

beforeAll(async () => {
  database = await openEmbedded({ dataDir });
  await ask('create table stepwell.scratch (n integer, padding text)');
}, 120_000);
afterAll(async () => {
  await database.close();
  fs.rmSync(dataDir, { recursive: true });
});

test('the pinned PGlite is the Postgres version that folders are checked against', async () => {
  expect(await ask("select current_setting('server_version_num')::int / 10000 as major")).toEqual([
    { major: Number(POSTGRES_MAJOR) },
  ]);
});

test("each commit is synced to disk before it is acknowledged, also after one of the queue's, which is not", async () => {
  const fsync = vi.spyOn(fs, 'fsyncSync');
  const syncsOf = async (work) => {
    fsync.mockClear();
    await work();
    return fsync.mock.calls.length;
  };
  const insert = 'insert into stepwell.scratch values (1)';
  const counts = [
    await syncsOf(() => ask(insert)),
    await syncsOf(() => database.queuePool.query(insert)),
    await syncsOf(() => database.db.transaction().execute((transaction) => sql.raw(insert).execute(transaction))),
  ];
  fsync.mockRestore();
  expect(counts).toEqual([1, 0, 1]);
});

test('a transaction has the session to itself', async () => {
  let outside;
  const rolledBack = database.db.transaction().execute(async (transaction) => {
    await sql`insert into stepwell.scratch values (2)`.execute(transaction);
    outside = database.queuePool.query('insert into stepwell.scratch values (3)');
    await sql`select 1 / 0`.execute(transaction);
  });
  await expect(rolledBack).rejects.toThrow('division by zero');
  await outside;
  expect(await ask('select n from stepwell.scratch where n > 1')).toEqual([{ n: 3 }]);
});

test('upkeep frees dead rows and bounds the write-ahead log', async () => {
  const measure = `select pg_relation_size('stepwell.scratch') as bytes,
    (pg_current_wal_insert_lsn() - redo_lsn)::float8 as log from pg_control_checkpoint()`;
  await ask("insert into stepwell.scratch select 9, repeat('x', 1000) from generate_series(1, 70000)");
  await ask('delete from stepwell.scratch where n = 9');
  const [before] = await ask(measure);
  await keepUp(database.db);
  const [after] = await ask(measure);
  expect([before.bytes > 6e7, before.log > 6e7, after.bytes < 1e5, after.log < 1e6]).toEqual([true, true, true, true]);
});

test('a folder that a newer Stepwell has migrated is refused', async () => {
  await ask('insert into stepwell.migrations values (999)');
  await expect(migrate(database.db)).rejects.toThrow(/^The database is at schema version 999.*upgrade Stepwell\.$/);
});

test('a connection that has met more statements than it keeps still prepares the next, and runs the earlier ones', async () => {
  const statements = Array.from(
    { length: 400 },
    (_, n) => new Prepared(sql`select ${sql.lit(n)} + ${null}::int as sum`),
  );
  for (const n of [...statements.keys(), 0, 399])
    expect(await statements[n].execute(database.db, [1])).toEqual([{ sum: n + 1 }]);
  const kept = await ask('select statement from pg_prepared_statements');
  expect(kept.length).toBeLessThanOrEqual(150);
  expect(kept.some(({ statement }) => statement.includes('select 399 +'))).toBe(true);
});
