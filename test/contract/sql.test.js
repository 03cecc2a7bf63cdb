// sql.query, against a real server, directly and through PgBouncer.
import { once } from 'node:events';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { MemoryStore, Registry, Secrets } from '../../packages/actions/src/index.ts';
import { readRows } from '../../packages/actions/src/rows/store.ts';
import { DEFAULT_LIMITS, encode, fromPlain, rowsOf, toPlain } from '../../packages/expressions/src/index.ts';
import { servers } from '../support/fixtures.js';
import { hasPooler, startPooler } from '../support/pooler.js';
import { query } from '../support/servers.js';
import { Site } from '../support/site.js';
import { until } from '../support/until.js';

const WAYS = ['directly', ...(hasPooler ? ['session', 'transaction'] : [])];

describe.runIf(servers).each(WAYS)('sql.query (%s)', (way) => {
  let site;
  let pooler;
  const through = (url) => pooler?.through(url) ?? url;
  const withOptions = (options) => `${through(site.databaseUrl)}?options=${encodeURIComponent(options)}`;
  const registry = new Registry({ workspace: '.', dataDir: '.' });
  const files = new MemoryStore();
  beforeAll(async () => {
    site = await Site.create('postgres', servers);
    // With one connection to lend, whatever a step leaves behind reaches the next client.
    const settings = way === 'transaction' ? { default_pool_size: 1 } : {};
    if (way !== 'directly') pooler = await startPooler(servers.postgresUrl, way, settings);
  });
  afterAll(async () => {
    await pooler?.stop();
    await site.close();
  });

  async function run(
    sql,
    params,
    { url = through(site.databaseUrl), signal = new AbortController().signal, read = toPlain, as, limits, secret } = {},
  ) {
    const secrets = new Secrets({ secrets: [] }, registry.vault);
    if (secret) secrets.alsoMask([secret]);
    const context = { signal, secrets, files, limits: { ...DEFAULT_LIMITS, ...limits }, log() {}, stopClock() {} };
    return (await registry.find('sql.query')).run(fromPlain({ url, sql, params, as }), context).then(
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

  test.runIf(way === 'directly')('gives a time in UTC whatever its year and the zone of the server', async () => {
    const times = [
      '0001-01-01T00:00:00Z',
      '0001-12-31T23:59:59.5Z BC',
      '1880-03-01T12:00:00Z',
      '12345-02-28T23:30:00Z',
    ];
    for (const zone of ['Europe/Berlin', 'America/St_Johns']) {
      const url = withOptions(`-c TimeZone=${zone}`);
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

  test('runs one statement, in no transaction of its own', async () => {
    expect(await run('select 1; select 2')).toMatchObject({ code: 'sql', sqlState: '42601', isPermanent: true });
    expect(await run('begin')).toMatchObject({ code: 'invalid_arguments' });
  });

  test.skipIf(way === 'transaction')('leaves nothing to the next step', async () => {
    const [{ pid }] = (await run(`select pg_backend_pid() as pid, set_config('search_path', 'x', false)`)).rows;
    const { rows } = await run(`select pg_backend_pid() as pid, current_setting('search_path') as path`);
    expect(rows).toEqual([{ pid: way === 'directly' ? pid : expect.any(Number), path: '"$user", public' }]);
  });

  test.runIf(way === 'directly')("follows the URL's options", async () => {
    const url = withOptions('-c search_path=a,\\ b -cTimeZone=Asia/Tokyo --lock-timeout=7s -c DateStyle=German');
    const settings = `select current_setting('search_path') as path, current_setting('lock_timeout') as wait,
      '2026-03-01 00:00Z'::timestamptz::timestamp as local`;
    expect((await run(settings, [], { url })).rows).toEqual([
      { path: 'a, b', wait: '7s', local: '2026-03-01T09:00:00' },
    ]);
    const under = (options, sql) => run(sql, [], { url: withOptions(options) });
    expect(await under('-c statement_timeout=50', 'select pg_sleep(600)')).toMatchObject({ sqlState: '57014' });
    expect(await under('-c default_transaction_read_only=on', 'create table no ()')).toMatchObject({
      sqlState: '25006',
    });
    expect(await under('-c no_such=1', 'select 1')).toMatchObject({ sqlState: '42704', isPermanent: true });
  });

  test.runIf(way === 'directly')('sends at sign-in the options that count only then', async () => {
    const url = withOptions('-c ignore_system_indexes=on -e');
    const sql = `select current_setting('ignore_system_indexes') as ignores, current_setting('DateStyle') as style`;
    expect((await run(sql, [], { url })).rows).toEqual([{ ignores: 'on', style: 'ISO, DMY' }]);
  });

  test("gives the same values at every step, whatever the database's style and encoding", async () => {
    const name = `latin_${way}_${process.pid}`;
    await site.sql(`create database ${name} encoding 'LATIN1' locale 'C' template template0`);
    await site.sql(`alter database ${name} set DateStyle = 'SQL, DMY'`);
    const url = through(site.databaseUrl.replace(/\w+$/, name));
    const sql = `select '2026-02-01'::date as day, chr(233) as letter, length($1) as length,
      current_setting('application_name') as name`;
    const rows = [{ day: '2026-02-01', letter: 'é', length: 1, name: 'stepwell' }];
    for (const _ of [1, 2]) expect(await run(sql, ['é'], { url })).toEqual({ rows, rowCount: 1 });
  });

  test('runs what a transaction block cannot hold, and reports a failure to commit', async () => {
    await run('create table kept (id int unique deferrable initially deferred)');
    for (const sql of ['vacuum kept', 'create index concurrently on kept (id)', '-- nothing', 'commit'])
      expect(await run(sql)).toEqual({ rows: [], rowCount: 0 });
    await run('do $$ begin insert into kept values (1); commit; insert into kept values (2); end $$');
    expect(await run('insert into kept values (3), (3)')).toMatchObject({ sqlState: '23505' });
    expect(await run('copy kept from stdin')).toMatchObject({ sqlState: '57014' });
    expect(await site.sql('select id from kept order by id')).toEqual([{ id: 1 }, { id: 2 }]);
  });

  test.runIf(way === 'transaction')("leaves the pooler's connection as it was", async () => {
    const url = through(site.databaseUrl);
    const look =
      "select current_setting('work_mem') as memory, current_setting('DateStyle') as style, current_setting('app.x') as own";
    // As a pooler's connect_query would.
    await query(url, "set work_mem = '9MB'; set app.x = 'kept'");
    const before = await query(url, look);
    expect([(await run('select 1')).rowCount, (await run('select 1 / 0')).sqlState]).toEqual([1, '22012']);
    expect(await query(url, look)).toEqual(before);
    await query(url, 'discard all');
  });

  test.runIf(way === 'transaction')('retries when the pooler is full', async ({ onTestFinished }) => {
    const full = await startPooler(servers.postgresUrl, way, { max_client_conn: 1 });
    onTestFinished(() => full.stop());
    const url = full.through(site.databaseUrl);
    const only = await until(() => {
      const client = new pg.Client(url).on('error', () => {});
      return client.connect().then(
        () => client,
        () => false,
      );
    });
    onTestFinished(() => only.end());
    const refused = await run('select 1', [], { url });
    expect(refused).toMatchObject({ message: expect.stringContaining('max_client_conn'), isPermanent: false });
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

  test('commits nothing of a statement whose result cannot be kept', async () => {
    await run('create table refused (id int)');
    const insert = (gives, options) =>
      run(`insert into refused select generate_series(1, 3) returning ${gives}`, [], options);
    const limits = { valueBytes: 1000, fileValueBytes: 100, rowCount: 2 };
    const refusals = [
      await insert("repeat('x', 400)", { limits }),
      await insert("repeat('x', 1000000)", { limits }),
      // These are too large only with the keys around the rows, and only as a file.
      await insert("repeat('x', 320) as a", { limits }),
      await insert("repeat('x', 101)::bytea", { limits }),
      await insert("'a long password'::bytea", { secret: 'a long password' }),
      await insert('id', { limits, as: 'rows' }),
      await run('copy (insert into refused values (1) returning id) to stdout'),
    ];
    expect(refusals.map(({ code }) => code).join()).toBe(
      'limit,limit,limit,limit,secret_in_file,limit,invalid_arguments',
    );
    expect(refusals.every(({ isPermanent }) => isPermanent)).toBe(true);
    expect([(await insert('id')).rowCount, (await insert('id', { as: 'rows' })).rowCount]).toEqual([3, 3]);
    expect(await site.sql('select from refused')).toHaveLength(6);
  });

  test('calls a failure permanent only if the statement has had no effect', async () => {
    await run('create table part (id int check (id > 0) unique deferrable initially deferred)');
    const define = (name, body) =>
      run(`create procedure ${name}(inout n int) language plpgsql as $$ begin ${body}; end $$`);
    await define('whole', 'insert into part values (1), (n)');
    await define('halves', 'insert into part values (2); commit; insert into part values (n)');
    await define('wrapped', 'call halves(n)');
    expect(await run('call whole(0)')).toMatchObject({ sqlState: '23514', isPermanent: true });
    const atCommit = await run('insert into part values (3), (3) returning id');
    expect(atCommit).toMatchObject({ sqlState: '23505', isPermanent: true });
    const inDoubt = { isInDoubt: true, message: expect.stringContaining('may have committed') };
    expect(await run('/* a */ CALL wrapped(0)')).toMatchObject({ sqlState: '23514', isPermanent: true, ...inDoubt });
    expect(await run('create table lost as select pg_terminate_backend(pg_backend_pid())')).toMatchObject({
      isPermanent: false,
      ...inDoubt,
    });
    expect(await site.sql('delete from part returning id')).toEqual([{ id: 2 }]);
    expect((await run('call halves(4)')).rows).toEqual([{ n: 4 }]);
  });

  test('gives rows past the size of a value, converted as those of a list are', async () => {
    const sql = `select n + 9007199254740992 as big, '2026-03-01 01:00+02'::timestamptz as at,
      case when n % 2 = 0 then int4send(n) end as bytes from generate_series(1, $1::int) n`;
    const read = (value) => value;
    const stored = await run(sql, [3000], { as: 'rows', limits: { valueBytes: 1000 }, read });
    const rows = [];
    for await (const row of readRows(rowsOf(stored.get('rows')), { files, signal: new AbortController().signal }))
      rows.push(row);
    expect([stored.get('rowCount'), encode(rows)]).toEqual([
      3000,
      encode((await run(sql, [3000], { read })).get('rows')),
    ]);
    expect(await run(sql, [0], { as: 'rows' })).toMatchObject({ rows: { length: 0 }, rowCount: 0 });
  });

  test('holds the server back while rows are being stored, and rolls back on a cancel', async ({ onTestFinished }) => {
    await run('create table held (id int)');
    const controller = new AbortController();
    const write = vi.spyOn(files, 'write').mockImplementation(() => once(controller.signal, 'abort'));
    onTestFinished(() => write.mockRestore());
    // More than the sockets hold. Postgres writes the whole result of a write to disk before it sends any.
    const sql = 'with one as (insert into held values (1)) select generate_series(1, 30000), repeat($1, 1000)';
    const running = run(sql, ['x'], { as: 'rows', signal: controller.signal });
    const waiting = `select from pg_stat_activity where query = $1 and wait_event = 'ClientWrite'`;
    await until(async () => (await query(site.databaseUrl, waiting, [sql])).length === 1);
    controller.abort();
    await running;
    await until(async () => (await active(sql)).length === 0);
    expect(await site.sql('select from held')).toEqual([]);
  });

  test('stops at the row that brings too many lists and maps', async () => {
    const rows = `select ('[' || repeat('[],', 99998) || '0]')::json from generate_series(1, 50)`;
    expect(await run(rows, [], { read: (value) => value.size })).toMatchObject({ code: 'limit' });
  });

  test("takes nothing from the worker's PG variables", async ({ onTestFinished }) => {
    onTestFinished(() => vi.unstubAllEnvs());
    vi.stubEnv('PGUSER', 'stepwell');
    const url = site.databaseUrl.replace('stepwell@', '');
    expect(await run('select 1', [], { url })).toMatchObject({ code: 'invalid_arguments' });
    vi.stubEnv('PGOPTIONS', '-c search_path=x');
    const fresh = `${through(site.databaseUrl)}?application_name=fresh`;
    expect((await run('show search_path', [], { url: fresh })).rows).toEqual([{ search_path: '"$user", public' }]);
  });

  test.runIf(way === 'directly')(
    'refuses an expression in the statement, and warns of a written password',
    async () => {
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
    },
  );
});
