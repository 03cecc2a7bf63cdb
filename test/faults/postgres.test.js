// Postgres is the only record: it may be away, crash, or refuse a row.
import { describe } from 'vitest';
import { servers, test } from '../support/fixtures.js';
import { startProxy } from '../support/proxy.js';
import { freePort, startPostgres } from '../support/servers.js';
import { startService } from '../support/service.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

const ONE = `steps: {a: ${get('${run.id}?hold=go', 'result: r')}, b: {return: "\${r.body}"}}`;

test.concurrent('an unreachable database gives one plain sentence, without its password', async ({ open, expect }) => {
  const site = (await open('embedded')).write({ 'w.yaml': ONE });
  const port = await freePort();
  site.env.STEPWELL_DATABASE_URL = `postgres://me:made-up-secret@127.0.0.1:${port}/db`;
  for (const args of [['run', 'w.yaml'], ['runs'], ['serve', 'worker']]) {
    expect(await site.cli(...args)).toMatchObject({
      exitCode: 1,
      stdout: '',
      stderr: `Cannot reach the database at 127.0.0.1:${port}: the connection was refused.\nOnce it can be used: stepwell ${args.join(' ')}`,
    });
  }
});

describe.runIf(servers).concurrent('Postgres', () => {
  test.for(['postgres', 'redis'])(
    'crashes just as 200 steps of a killed worker are recovered (%s)',
    async (mode, { own, open, expect }) => {
      const postgres = await own(startPostgres(servers.source));
      const site = (await open(mode, { postgresUrl: postgres.url })).write({
        'w.yaml': `steps: {each: {parallel: {in: "\${array.range(200)}", as: n, concurrencyLimit: 200, steps: {a: ${get('${n}?hold=go')}}}}}`,
        'workflows/tick.yaml': 'triggers: [{cron: "* * * * * *"}]\nsteps: {a: {return: 1}}',
      });
      const { witness } = site;
      const { child: scheduler } = await site.serve(['scheduler']);
      const doomed = await site.serve(['worker', '--concurrency', '200']);
      await site.submit('w.yaml', 'w');
      await until(() => witness.held().length === 200);
      await doomed.crash();
      // The lock holds the recovery's checkpoint open until the crash.
      await own(site.hold("select from stepwell.runs where id = 'w' for update"));
      await site.serve(['worker']);
      const follower = site.cli('resume', 'w');
      await until(() => follower.said.includes('goes on'));
      await until(() => scheduler.said.includes('gone silent'));
      await postgres.crash();
      const back = new Date();
      witness.open('go');
      expect((await follower).exitCode, follower.said).toBe(0);
      expect(new Set(Array.from({ length: 200 }, (_, n) => witness.count(`${n}`)))).toEqual(new Set([2]));
      const ticks = "select from stepwell.runs where workflow = 'tick' and status = 'completed' and created_at > $1";
      await until(async () => (await site.sql(ticks, [back])).length > 1, 'the schedule fires again');
    },
  );

  test('is away for longer than a heartbeat lasts, which expires nobody and loses no result', async ({
    own,
    open,
    expect,
  }) => {
    const site = (await open('redis')).write({ 'w.yaml': ONE, 'stepwell.yaml': 'limits: {stepCrashes: 1}' });
    const { witness } = site;
    const proxy = await own(startProxy(site.databaseUrl));
    const env = { STEPWELL_DATABASE_URL: proxy.url };
    const [{ child: scheduler }] = await Promise.all([
      site.serve(['scheduler'], { env }),
      site.serve(['worker'], { env }),
    ]);
    await site.submit('w.yaml', 'ends');
    await site.submit('w.yaml', 'hangs');
    await until(() => witness.held().length === 2);
    proxy.refuse();
    witness.of('ends')[0].answer();
    // A worker that cannot renew its claims gives its steps up, before anyone else could be given them.
    await until(() => witness.held().length === 0);
    await until(
      async () =>
        (await site.sql("select from stepwell.processes where heartbeat_at < now() - interval '14s'")).length === 2,
    );
    proxy.pass();
    witness.open('go');
    expect([(await site.finished('ends')).output, (await site.finished('hangs')).output]).toEqual(['ends', 'hangs']);
    expect([witness.count('ends'), witness.count('hangs'), scheduler.said.includes('gone silent')]).toEqual([
      1,
      2,
      false,
    ]);
  });

  test('has not let a worker renew for a while, and that worker starts no step which it would have to give up', async ({
    own,
    open,
    expect,
  }) => {
    const site = (await open('redis')).write({ 'w.yaml': ONE });
    await site.serve(['worker']);
    const lock = await own(site.hold('select from stepwell.processes for no key update'));
    const silentFor = (age) =>
      until(
        async () =>
          (await site.sql('select from stepwell.processes where heartbeat_at < now() - $1::interval', [age])).length,
      );
    await silentFor('4500ms');
    await site.submit('w.yaml', 'w');
    await silentFor('9s');
    await lock.close();
    site.witness.open('go');
    expect([(await site.finished('w')).output, site.witness.count('w')]).toEqual(['w', 1]);
  });

  test("holds up one of a scheduler's tables, and work that needs only the others goes on", async ({
    own,
    open,
    expect,
  }) => {
    const site = (await open('postgres')).write({ 'workflows/w.yaml': 'steps: {a: {return: 1}}' });
    const { sdk } = await startService(site);
    await own(site.hold('lock table stepwell.gatherings'));
    await until(
      async () =>
        (
          await site.sql(
            'select from pg_locks where not granted and database = (select oid from pg_database where datname = current_database())',
          )
        ).length,
    );
    await sdk.pause('w', { reason: 'A test' });
    const { id } = await sdk.start('w');
    await until(async () => (await site.sql('select from stepwell.tasks where held_by is not null')).length);
    await sdk.unpause('w');
    expect(await sdk.result(id)).toBe(1);
  });

  test("ends a waiting client's listening connection, and the client still learns the result", async ({
    open,
    expect,
  }) => {
    const site = (await open('redis')).write({ 'w.yaml': ONE });
    await site.serve();
    const follower = site.cli('run', 'w.yaml', '--id', 'w');
    const listeners = "from pg_stat_activity where datname = current_database() and query like 'listen %'";
    await until(async () => site.witness.count('w') && (await site.sql(`select ${listeners}`)).length === 2);
    await site.sql(`select pg_terminate_backend(pid) ${listeners}`);
    site.witness.open('go');
    expect((await follower).stdout).toBe('"w"');
  });

  test('refuses one row, or holds one state that cannot be read, and 50 runs in the same batches are untouched', async ({
    open,
    expect,
  }) => {
    const site = (await open('redis')).write({
      'workflows/one.yaml': `steps: {a: ${get('${args.key}?hold=go', 'result: r')}, b: {return: "\${r.body}"}}`,
      'many.yaml': `steps: {each: {parallel: {in: "\${array.range(50)}", as: n, concurrencyLimit: 50, result: all, steps: {a: {call: workflow.run, args: {name: one, inputs: {key: "k\${n}"}}}}}}, done: {return: "\${list.unique(all).length}"}}`,
      'w.yaml': ONE,
    });
    const { child, submit, finished } = await startService(site);
    for (const id of ['refused', 'unreadable']) await submit('w.yaml', id);
    await submit('many.yaml', 'many');
    await until(() => site.witness.held().length === 52);
    await site.sql(`alter table stepwell.runs add check (output::text <> '"refused"')`);
    await site.sql(`
      with broken as (update stepwell.runs set version = version + 1 where id = 'unreadable' returning key, version)
      insert into stepwell.run_changes select key, version, false, '[["edit",9,"gone",[],[]]]' from broken`);
    site.witness.open('go');
    expect((await finished('many')).output).toBe(50);
    for (const id of ['refused', 'unreadable']) expect((await finished(id)).error).toMatchObject({ code: 'internal' });
    expect([site.witness.requests.length, child.exitCode]).toEqual([52, null]);
  });

  test('is migrated by several processes at once, and refused by an older program afterwards', async ({
    own,
    open,
    expect,
  }) => {
    const site = await open('postgres');
    const lock = await own(site.hold("select pg_advisory_xact_lock(hashtext('stepwell.migrations'))"));
    const starts = [1, 2, 3].map(() => site.cli('runs', '--json'));
    const blocked = "select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
    await until(async () => (await site.sql(blocked)).length === 3);
    await lock.close();
    expect((await Promise.all(starts)).map(({ stdout, stderr }) => stdout + stderr)).toEqual(['[]', '[]', '[]']);

    await site.sql('insert into stepwell.migrations values (99)');
    expect(await site.cli('runs')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/^The database is at schema version 99.*upgrade Stepwell\.\n.*: stepwell runs$/),
    });
  });

  test('has no worker, and the follower says so; Ctrl-C leaves the run alone', async ({ open, expect }) => {
    const site = (await open('postgres')).write({ 'w.yaml': ONE });
    const follower = site.cli('run', 'w.yaml', '--id', 'w');
    await until(() => follower.said.includes('No worker is running'));
    follower.kill('SIGINT');
    expect(await follower).toMatchObject({ exitCode: 130, stderr: expect.stringContaining('stepwell resume w') });
    expect((await site.json('show', 'w', '--json')).status).toBe('queued');
  });
});
