// sql.query, against a real server.
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { MemoryStore, Registry, Secrets } from '../../packages/actions/src/index.ts';
import { DEFAULT_LIMITS, encode, fromPlain, toPlain } from '../../packages/expressions/src/index.ts';
import { servers } from '../support/fixtures.js';
import { query } from '../support/servers.js';
import { Site } from '../support/site.js';
import { until } from '../support/until.js';

describe.runIf(servers)('sql.query', () => {
  let site;
  const registry = new Registry({ workspace: '.', dataDir: '.' });
  const files = new MemoryStore();
  beforeAll(async () => {
    site = await Site.create('postgres', servers);
  });
  afterAll(() => site.close());

  async function run(
    sql,
    params,
    { url = site.databaseUrl, signal = new AbortController().signal, read = toPlain } = {},
  ) {
    const secrets = new Secrets({ secrets: [] }, registry.vault);
    const context = { signal, secrets, files, limits: DEFAULT_LIMITS, log() {}, stopClock() {} };
    return (await registry.find('sql.query')).run(fromPlain({ url, sql, params }), context).then(
      ({ value }) => read(value),
      (error) => ({ code: error.code, ...error.failure, ...JSON.parse(error.failure?.detailsJson ?? '{}') }),
    );
  }
  const active = (text) =>
    query(site.databaseUrl, `select from pg_stat_activity where query = $1 and state = 'active'`, [text]);

  test('binds a list as JSON or as an array, as the statement needs', async () => {
    await run('create table people (id int primary key, name text)');
    const people = Array.from({ length: 1000 }, (_, id) => ({ id, name: `'); drop table people; -- ${id}` }));
    const insert = (from) => `insert into people select * from ${from} as r(id int, name text) on conflict do nothing`;
    expect(await run(insert('json_to_recordset($1)'), [people])).toEqual({ rows: [], rowCount: 1000 });
    expect(await run(insert('jsonb_to_recordset($1::jsonb)'), [[]])).toEqual({ rows: [], rowCount: 0 });
    const some = 'select * from people where id = any($1) order by id';
    expect((await run(some, [[1, 2]])).rows).toEqual(people.slice(1, 3));
    expect((await run(some, [[]])).rowCount).toBe(0);
  });

  test('gives exact values', async () => {
    const json = await run(
      `select 9007199254740993 as big, 100::int8 as small, 1.50 as price, 0.12345678901234567890 as long,
        '2026-03-01'::date as day, '2026-03-01 01:00:00.123456+02'::timestamptz as at,
        array[1, null]::int8[] as list, $1::json as map`,
      [{ b: 1, a: [null] }],
      { read: (value) => encode(value.get('rows')) },
    );
    expect(json).toBe(
      '[{"big":9007199254740993,"small":100,"price":1.5,"long":0.1234567890123456789,"day":"2026-03-01",' +
        '"at":"2026-02-28T23:00:00.123456Z","list":[1,null],"map":{"b":1,"a":[null]}}]',
    );
  });

  test('gives a time in UTC whatever its year and the zone of the server', async () => {
    const times = [
      '0001-01-01T00:00:00Z',
      '0001-12-31T23:59:59.5Z BC',
      '1880-03-01T12:00:00Z',
      '12345-02-28T23:30:00Z',
    ];
    for (const zone of ['Europe/Berlin', 'America/St_Johns']) {
      const url = `${site.databaseUrl}?options=${encodeURIComponent(`-c TimeZone=${zone}`)}`;
      expect((await run('select $1::timestamptz[] as times', [times], { url })).rows).toEqual([{ times }]);
    }
  });

  test('takes and gives bytes as files', async () => {
    const [{ one }] = (await run("select '\\x00ff'::bytea as one")).rows;
    expect([one.name, await files.readAll([one])]).toEqual(['one', [Buffer.from([0, 255])]]);
    const back = "select encode($1, 'hex') as a, encode(($2::bytea[])[1], 'hex') as b, $3::json ->> 'c' as c";
    expect((await run(back, [one, [one], { c: one }])).rows).toEqual([{ a: '00ff', b: '00ff', c: '\\x00ff' }]);
    expect((await run('select $1::text', [one])).message).toContain('only where the statement takes a bytea');
  });

  test('refuses two columns of one name before the statement runs', async () => {
    await run('create table twice (id int)');
    expect((await run('insert into twice values (1) returning id, id + 1 as id')).message).toContain(
      'give each an alias',
    );
    expect((await run('select from twice')).rowCount).toBe(0);
  });

  test('runs one statement, and leaves nothing to the next', async () => {
    expect(await run('select 1; select 2')).toMatchObject({ code: 'sql', sqlState: '42601', isPermanent: true });
    expect(await run('begin')).toMatchObject({ code: 'invalid_arguments' });
    const [{ pid }] = (await run(`select pg_backend_pid() as pid, set_config('search_path', 'x', false)`)).rows;
    const { rows } = await run(`select pg_backend_pid() as pid, current_setting('search_path') as path`);
    expect(rows).toEqual([{ pid, path: '"$user", public' }]);
  });

  test('retries only what may pass', async () => {
    const raise = (state) => run(`do $$ begin raise sqlstate '${state}'; end $$`);
    expect(await raise('40P01')).toMatchObject({ sqlState: '40P01', isPermanent: false });
    expect(await raise('23505')).toMatchObject({ sqlState: '23505', isPermanent: true });
    expect(await run('select $1::int as a, $2::int as b', [[1]])).toMatchObject({ code: 'sql', isPermanent: true });
    expect(await run('select pg_terminate_backend(pg_backend_pid())')).toMatchObject({ isPermanent: false });
  });

  test('stops a statement that is cancelled, or that gives too much', async () => {
    const controller = new AbortController();
    const sleeping = run('select pg_sleep(600)', [], controller);
    await until(async () => (await active('select pg_sleep(600)')).length === 1);
    controller.abort();
    await sleeping;
    await until(async () => (await active('select pg_sleep(600)')).length === 0);
    expect(await run(`select generate_series(1, 1e12::int8), repeat('x', 10000)`)).toMatchObject({ code: 'limit' });
  });

  test("takes nothing from the worker's PG variables", async ({ onTestFinished }) => {
    onTestFinished(() => vi.unstubAllEnvs());
    vi.stubEnv('PGUSER', 'stepwell');
    const url = site.databaseUrl.replace('stepwell@', '');
    expect(await run('select 1', [], { url })).toMatchObject({ code: 'invalid_arguments' });
  });

  test('refuses an expression in the statement, and warns of a written password', async () => {
    site.write({
      'bad.yaml': `
steps:
  spliced: {call: sql.query, args: {url: "postgres://me:pw@localhost/db", sql: "select \${args.id}"}}
  whole: {call: sql.query, args: "\${args.all}"}`,
    });
    const { exitCode, stdout, stderr } = await site.cli('validate', 'bad.yaml');
    expect(exitCode).not.toBe(0);
    for (const part of ['cannot hold an expression', '"sql" written out', '$1', 'under "secrets"'])
      expect(stdout + stderr).toContain(part);
  });
});
