// Postgres as other people have set it up.
import fs from 'node:fs';
import path from 'node:path';
import pg from 'pg';
import { describe } from 'vitest';
import { createDb } from '../../packages/store/src/connection/database.ts';
import { endMarkedConnections, lockMigrations } from '../../packages/store/src/migrations/fence.ts';
import { applyMigrations } from '../../packages/store/src/migrations/migrate.ts';
import { makeCertificate } from '../support/certificates.js';
import { servers, test } from '../support/fixtures.js';
import { hasPooler, startPooler } from '../support/pooler.js';
import { findProgram, query, startPostgres } from '../support/servers.js';
import { startService } from '../support/service.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

const ONE = `steps: {a: ${get('${run.id}?hold=go', 'result: r')}, b: {return: "\${r.body}"}}`;
const nameOf = ({ databaseUrl }) => new URL(databaseUrl).pathname.slice(1);
const reconnect = (site) =>
  site.sql(
    'select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()',
  );

describe.runIf(servers).concurrent('a Postgres', () => {
  test.for(['repeatable read', 'serializable'])(
    'whose defaults are %s and other odd ones keeps a lock for one',
    async (level, { open, expect }) => {
      const site = (await open('postgres')).write({
        'workflows/one.yaml': `steps: {in: {lock: only, steps: {a: ${get('${run.id}')}, nap: {call: sys.sleep, args: {seconds: 0.01}}, b: ${get('${run.id}')}}}}`,
      });
      const odd = {
        default_transaction_isolation: level,
        datestyle: 'SQL, DMY',
        timezone: 'Asia/Kathmandu',
        array_nulls: 'off',
        standard_conforming_strings: 'off',
        synchronous_commit: 'off',
        search_path: 'nowhere',
        lock_timeout: '1ms',
      };
      for (const [name, value] of Object.entries(odd))
        await site.sql(`alter database ${nameOf(site)} set ${name} = '${value}'`);
      await site.sql(`
      create table public.commits (setting text);
      create function public.note() returns trigger language plpgsql as
        'begin insert into public.commits values (current_setting(''synchronous_commit'')); return null; end'`);
      const [{ ok }, { child }] = await Promise.all([startService(site), site.serve(['worker'])]);
      await site.sql(
        'set lock_timeout = 0; create trigger note after insert on stepwell.runs execute function public.note()',
      );
      const runs = await Promise.all(Array.from({ length: 20 }, () => ok('workflows/one/runs?wait=120', {})));
      expect(new Set(runs.map(({ status }) => status))).toEqual(new Set(['completed']));
      const keys = site.witness.keys();
      expect([keys.length, keys.filter((key, at) => key !== keys[at ^ 1])]).toEqual([40, []]);
      const [{ createdAt }] = await site.json('runs', '--json');
      expect(Math.abs(Date.parse(createdAt) - Date.now())).toBeLessThan(600_000);
      expect([await site.sql('select distinct setting from public.commits'), /warn/.test(child.said)]).toEqual([
        [{ setting: 'on' }],
        false,
      ]);
    },
  );

  test.runIf(hasPooler).for([{}, { server_round_robin: 1, min_pool_size: 2 }])(
    'behind PgBouncer in transaction mode is refused, and left as it was: %j',
    async (settings, { own, open, expect }) => {
      const site = await open('postgres');
      const url = (await own(startPooler(servers.postgresUrl, 'transaction', settings))).through(site.databaseUrl);
      await Promise.all([1, 2].map(() => query(url, 'select pg_sleep(0.1)')));
      expect(await site.start(['serve'], { env: { STEPWELL_DATABASE_URL: url } })).toMatchObject({
        exitCode: 1,
        stderr: expect.stringMatching(/PgBouncer does in transaction mode.*pool_mode = session/),
      });
      const changed =
        "select name from pg_settings, pg_sleep(0.1) where source = 'session' and name <> 'application_name'";
      expect((await Promise.all([1, 2].map(() => query(url, changed)))).flat()).toEqual([]);
    },
  );

  test.runIf(hasPooler)('behind PgBouncer in session mode works', async ({ own, open, expect }) => {
    const site = (await open('postgres')).write({ 'w.yaml': ONE });
    const pooler = await own(startPooler(servers.postgresUrl, 'session', { default_pool_size: 40 }));
    site.env.STEPWELL_DATABASE_URL = pooler.through(site.databaseUrl);
    site.witness.open('go');
    await site.serve();
    expect((await site.cli('run', 'w.yaml', '--id', 'w')).stdout).toBe('"w"');
  });

  test('that will never take one statement fails its run alone, and the log says why', async ({ open, expect }) => {
    const site = (await open('redis')).write({ 'workflows/w.yaml': ONE });
    const { ok, child, api } = await startService(site);
    for (const id of ['bad', 'good']) await ok('workflows/w/runs', { id });
    await until(() => site.witness.held().length === 2);
    await site.sql(`
      create function public.refuse() returns trigger language plpgsql as 'begin raise ''not this one''; end';
      create trigger refuse before update on stepwell.runs for each row when (new.output::text = '"bad"') execute function public.refuse()`);
    site.witness.open('go');
    const [bad, good] = await Promise.all(['bad', 'good'].map((id) => ok(`runs/${id}?wait=80`)));
    expect([bad.error.message, good.output]).toEqual([expect.stringContaining('not this one'), 'good']);
    expect(child.said).toContain('A checkpoint without the lock failed, and is tried again with it: not this one');
    expect((await api('/metrics')).text).toMatch(/^stepwell_checkpoint_errors_total\S* [12]$/m);
  });

  test('that a newer Stepwell migrates gets no further write from this one, which says why and exits', async ({
    open,
    expect,
  }) => {
    const site = (await open('redis')).write({ 'w.yaml': ONE });
    const { child } = await site.serve();
    const follower = site.cli('run', 'w.yaml', '--id', 'w');
    await until(() => site.witness.held().length === 1);
    await inTransaction(site, async (db, client) => {
      await lockMigrations(db);
      await endMarkedConnections(db);
      await client.query('insert into stepwell.migrations values (99)');
    });
    site.witness.open('go');
    for (const { exitCode, stderr } of await Promise.all([child, follower]))
      expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/schema version 99.*upgrade Stepwell/)]);
    expect(await site.sql("select from stepwell.history where status = 'completed'")).toEqual([]);
  });

  test('is not migrated while the released Stepwell is connected', async ({ own, open, expect }) => {
    const site = await open('postgres');
    const runsAs = (name) =>
      site.start(['runs'], { env: { STEPWELL_DATABASE_URL: `${site.databaseUrl}?application_name=${name}` } });
    const refusal = (place) => ({
      exitCode: 1,
      stderr: expect.stringContaining(`An earlier Stepwell is still connected to this database, from ${place}.`),
    });
    await inTransaction(site, (db) => applyMigrations(db, 13));
    const released = await own(site.hold("set application_name = 'stepwell'"));
    expect(await site.cli('runs')).toMatchObject(refusal('127.0.0.1'));
    await released.close();
    await site.sql(`insert into stepwell.processes (id, role, queues, host, pid, heartbeat_at)
      values (gen_random_uuid(), 'worker', '{}', 'old-host', 1, now() + interval '1h')`);
    expect(await runsAs('orders')).toMatchObject(refusal('old-host'));
    expect(await site.sql('select max(version) from stepwell.migrations')).toEqual([{ max: 13 }]);
    await site.sql('delete from stepwell.processes');
    expect((await runsAs('stepwell')).exitCode).toBe(0);
  });

  test('is not migrated while a backup reads it, and that is said', async ({ own, open, expect }) => {
    const site = await open('postgres');
    await inTransaction(site, (db) => applyMigrations(db, 13));
    await own(site.hold('select from stepwell.history'));
    expect((await site.cli('runs')).stderr).toContain("has held one of Stepwell's tables for 30s");
  });

  test('that is read-only or full is not ready, until it takes writes again', async ({ open, expect }) => {
    const site = await open('redis');
    const { api } = await startService(site, ['ledger']);
    const readiness = (detail) => until(async () => (await api('/readyz')).json.detail === detail, detail);
    const start = () => api('runs', { body: { source: 'steps: {a: {return: 1}}' } });
    const setReadOnly = (value) =>
      query(servers.postgresUrl, `alter database ${nameOf(site)} set default_transaction_read_only = ${value}`);
    await setReadOnly('on');
    await reconnect(site);
    await readiness('The database is read-only.');
    expect((await start()).json).toMatchObject({ status: 503, detail: 'The database is read-only.' });
    await setReadOnly('off');
    await readiness(undefined);

    const full = "language plpgsql as 'begin raise disk_full; end'";
    await site.sql(`
      create schema disk;
      create function disk.no_row() returns trigger ${full};
      create function disk.no_table() returns event_trigger ${full};
      create trigger no_room before insert on stepwell.runs execute function disk.no_row();
      create event trigger no_room on ddl_command_start when tag in ('CREATE TABLE AS') execute function disk.no_table()`);
    expect([(await start()).json.detail, (await api('/readyz')).json.detail]).toEqual(
      Array(2).fill("The database's disk is full."),
    );
    await site.sql('drop schema disk cascade');
    expect([(await api('/readyz')).status, (await start()).status]).toEqual([200, 201]);
  });

  test('with an idle transaction keeps a small queue, and the log names that connection', async ({
    own,
    open,
    expect,
  }) => {
    const postgres = await own(startPostgres(servers.source));
    const site = await open('postgres', { postgresUrl: postgres.url });
    const { ok, child } = await startService(site);
    await own(site.hold("set application_name = 'forgotten'; select pg_current_xact_id()"));
    const file = async () => (await site.sql("select pg_relation_filenode('bullmq.job') as file"))[0].file;
    const before = await file();
    const source = 'steps: {each: {parallel: {in: "${array.range(4000)}", as: n, steps: {a: {call: sys.log}}}}}';
    expect((await ok('runs?wait=120', { source })).status).toBe('completed');
    await until(
      async () => (await file()) !== before && child.said.includes('application "forgotten", idle in transaction'),
    );
    expect(child.said).not.toContain('The queue in Postgres failed');
  });

  test('is migrated by a role that owns the two schemas and may create none', async ({ open, expect }) => {
    const site = (await open('postgres')).write({ 'w.yaml': ONE });
    const role = `owner_${nameOf(site)}`;
    await site.sql(
      `create role ${role} login; create schema stepwell authorization ${role}; create schema bullmq authorization ${role}`,
    );
    site.env.STEPWELL_DATABASE_URL = Object.assign(new URL(site.databaseUrl), { username: role }).href;
    site.witness.open('go');
    await site.serve();
    expect((await site.cli('run', 'w.yaml', '--id', 'w')).stdout).toBe('"w"');
  });

  test.runIf(servers?.source === 'programs' && findProgram('openssl'))(
    'with TLS from a private authority is checked, with no warning',
    async ({ own, open, expect }) => {
      const postgres = await own(startPostgres('programs'));
      const site = await open('postgres', { postgresUrl: postgres.url });
      const { cert, key } = await makeCertificate(site.dir, 'DNS:localhost');
      const [{ data_directory: folder }] = await site.sql('show data_directory');
      const { uid, gid } = fs.statSync(folder);
      for (const [name, file] of Object.entries({ 'server.crt': cert, 'server.key': key })) {
        fs.writeFileSync(path.join(folder, name), fs.readFileSync(file), { mode: 0o600 });
        fs.chownSync(path.join(folder, name), uid, gid);
      }
      await site.sql('alter system set ssl = on');
      await site.sql('select pg_reload_conf()');
      await until(async () => (await site.sql('show ssl'))[0].ssl === 'on');

      const runs = (host, options) =>
        site.start(['runs', '--json'], {
          env: { STEPWELL_DATABASE_URL: `${site.databaseUrl.replace('127.0.0.1', host)}?${options}` },
        });
      expect(await runs('localhost', `sslmode=require&sslrootcert=${cert}`)).toMatchObject({
        stdout: '[]',
        stderr: '',
      });
      expect((await runs('localhost', 'sslmode=require')).stderr).toMatch(
        /^Cannot reach .* unknown authority, .*sslrootcert/,
      );
      expect((await runs('127.0.0.1', `sslmode=verify-full&sslrootcert=${cert}`)).stderr).toContain('does not match');
      expect((await runs('localhost', 'sslrootcert=none.pem')).stderr).toContain(
        'The file none.pem, which the database URL names',
      );
    },
  );
});

/** Migrates as the next version will: under the fence. */
async function inTransaction({ databaseUrl }, work) {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  const db = createDb(async () => ({ query: (text, values) => client.query(text, values), release() {} }), '');
  await db.transaction().execute((transaction) => work(transaction, client));
  await client.end();
}
