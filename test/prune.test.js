import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect } from 'vitest';
import { KEPT_TABLES, OF_A_RUN, PRUNED_TABLES } from '../packages/store/src/retention/tables.ts';
import { canRun, servers, test } from './support/fixtures.js';
import { startService } from './support/service.js';
import { Site } from './support/site.js';
import { until } from './support/until.js';

const WORKFLOWS = {
  'workflows/plain.yaml': 'steps: {a: {return: 1}}',
  'workflows/fails.yaml': 'steps: {a: {raise: broken}}',
  'workflows/waits.yaml': 'steps: {a: {call: signal.wait, args: {name: go}}}',
  'workflows/cools.yaml': 'limits: [{type: cooldown, after: 1h}]\nsteps: {a: {return: 1}}',
  'workflows/publishes.yaml': 'steps: {a: {call: entity.publish, args: {name: n, kind: k}}}',
  'workflows/parent.yaml': `
steps:
  each: {parallel: {in: "\${args.names}", as: name, steps: {a: {call: workflow.run, args: {name: "\${name}"}}}}}`,
};

function makeFolder(site, name) {
  const folder = path.join(site.dir, '.stepwell/runs', name);
  fs.mkdirSync(path.join(folder, 'step'), { recursive: true });
  fs.utimesSync(folder, 1, 1);
  return folder;
}

describe.runIf(canRun('postgres'))('prune', () => {
  let site;
  let service;
  const run = (name, id, inputs) => service.ok(`workflows/${name}/runs?wait=60`, { id, inputs });
  const prune = async (more) => (await service.ok('prune', { olderThan: '0s', confirm: true, ...more })).counts;
  const column = async (query) => (await site.sql(query)).map((row) => Object.values(row)[0]);
  const exists = async (id) => (await service.api(`runs/${id}`)).status === 200;

  beforeAll(async () => {
    site = (await Site.create('postgres', servers)).write(WORKFLOWS);
    service = await startService(site);
  });
  afterAll(() => site.close());

  test('knows every table', async () => {
    const tables = await column(`select tablename from pg_tables where schemaname = 'stepwell'`);
    expect([...PRUNED_TABLES, ...Object.values(KEPT_TABLES).flat()].sort()).toEqual(tables.sort());
  });

  test('previews, and then deletes just that, and nothing that is needed', async () => {
    await run('parent', 'old family', { names: ['plain', 'plain'] });
    await run('cools', 'cooling');
    await run('parent', 'publisher', { names: ['publishes'] });
    await run('fails', 'dead');
    await service.ok('runs?wait=60', { id: 'adhoc', source: 'steps: {a: {return: 2}}' });
    await service.ok('workflows/parent/runs', { id: 'open/family', inputs: { names: ['plain', 'waits'] } });
    await until(
      async () =>
        (await column(`select 1 from stepwell.runs where workflow = 'plain' and status = 'completed'`)).length === 3,
    );
    await site.sql(`
      insert into stepwell.queue_items (queue, id, state, priority, group_key, max_retries, data, run)
        select 'q', 'i', 'dead', 0, '', 1, '1', key from stepwell.runs where id = 'dead';
      insert into stepwell.logs select key, n, now(), 'a', null, 'info', '"x"'
        from stepwell.runs, generate_series(1001, 13000) as n where id = 'old family';
      insert into stepwell.event_receipts values ('old', '', now() - interval '8d'), ('recent', '', now() - interval '6d')`);
    const folders = ['parent/old_family', 'gone/long-ago', 'parent/open_family'].map((name) => makeFolder(site, name));

    expect(await prune({ olderThan: '1h', workflow: 'parent', confirm: false })).toMatchObject({ runs: 0, folders: 0 });
    expect(await prune({ workflow: 'plain' })).toMatchObject({ runs: 0, receipts: 0, folders: 0 });
    const env = { STEPWELL_URL: service.url, STEPWELL_TOKEN: service.token };
    const command = async (...args) =>
      JSON.parse((await site.start(['prune', '--older-than', '0s', '--json', ...args], { env })).stdout).counts;
    const preview = await command();
    expect(preview).toMatchObject({ runs: 4, items: 2, logs: 12_000, receipts: 1, definitions: 1, folders: 2 });
    expect(await exists('adhoc')).toBe(true);
    expect(await command('--yes')).toEqual(preview);

    const roots = await column('select id from stepwell.runs where parent is null order by id');
    expect(roots).toEqual(['cooling', 'dead', 'open/family', 'publisher']);
    expect(await column('select workflow from stepwell.runs where parent is not null order by 1')).toEqual([
      'plain',
      'publishes',
      'waits',
    ]);
    for (const table of OF_A_RUN)
      expect(await column(`select run from stepwell.${table} except select key from stepwell.runs`), table).toEqual([]);
    expect(await column('select key from stepwell.pruned_runs')).toEqual([]);
    expect(await column('select id from stepwell.event_receipts')).toEqual(['recent']);
    expect(folders.map(fs.existsSync)).toEqual([false, false, true]);
    expect(await run('plain', 'old family')).toMatchObject({ workflow: 'plain', output: 1 });
  });

  test('leaves a family whose child has been reopened', async () => {
    await run('parent', 'reopened', { names: ['fails'] });
    await site.sql(`
      update stepwell.runs set finished_at = null where parent = (select key from stepwell.runs where id = 'reopened')`);
    await prune();
    expect(await exists('reopened')).toBe(true);
  });

  test('passes over a run that a replay holds, and a replay that comes second is refused', async () => {
    await run('parent', 'raced', { names: ['fails'] });
    const [child] = (await service.ok('runs/raced/steps')).children;
    const replaying = await site.hold(`select from stepwell.runs where id = 'raced' for no key update`);
    await prune();
    expect(await exists('raced')).toBe(true);
    await replaying.close();

    // A prune that was cut off after its first transaction.
    await site.sql(`
      with gone as (delete from stepwell.runs where id = 'raced' returning key)
      insert into stepwell.pruned_runs select key from gone`);
    const { status, json } = await service.api(`runs/${child.id}/replay`, { body: {} });
    expect([status, json.detail]).toEqual([409, 'That run has just been pruned.']);
    await prune({ olderThan: '100d' });
    expect(await exists(child.id)).toBe(false);
  });

  test('keeps a definition that somebody may be about to use', async () => {
    await site.sql(`insert into stepwell.definitions values ('spare', '1', '1', '1')`);
    const submitting = await site.hold(
      `insert into stepwell.definitions values ('spare', '1', '1', '1') on conflict do nothing`,
    );
    expect(await prune()).toMatchObject({ definitions: 0 });
    await submitting.close();
    await until(async () => (await prune()).definitions === 1);
  });

  test("covers the scripts' ledger", async () => {
    await site.sql(`
      insert into stepwell.tracked_runs (id, workflow, status, started_at, finished_at) values
        ('ended', 'w', 'failed', now(), now()), ('open', 'w', 'running', now(), null), ('queued', 'w', 'completed', now(), now());
      insert into stepwell.tracked_items (id, key, run, state, queue, workflow, module, trail, stage, priority, attempts, created_at, updated_at)
      select id, id, run, state, 'q', 'w', '', '', 's', 0, 0, now(), now() from (
        values ('of open', 'open', 'completed'), ('i', 'queued', 'dead'), ('final', null, 'skipped'), ('pending', null, 'pending')
        union all select n::text, 'ended', 'pending' from generate_series(1, 600) as n
      ) as items (id, run, state);
      insert into stepwell.tracked_events (item, id, type, created_at) values ('1', 'e', 't', now())`);
    const counts = { trackedRuns: 1, trackedItems: 601 };
    expect(await prune({ workflow: 'w', confirm: false })).toMatchObject(counts);
    expect(await prune({ workflow: 'w' })).toMatchObject(counts);
    expect(await column('select id from stepwell.tracked_items order by id')).toEqual(['i', 'of open', 'pending']);
    expect(await column('select count::int from stepwell.tracked_totals')).toEqual([1, 1, 1]);
  });

  test('is for admins, and wants a unit', async () => {
    const { token } = await service.ok('tokens', { name: 'runner', role: 'run' });
    expect((await service.api('prune', { body: { olderThan: '1d' }, as: token })).status).toBe(403);
    expect((await service.api('prune', { body: { olderThan: '30' } })).json.detail).toContain('with its unit');
    const { exitCode, stderr } = await site.start(['runs'], { env: { STEPWELL_RETENTION: '30' } });
    expect([exitCode, stderr]).toEqual([
      2,
      'STEPWELL_RETENTION must be a duration with its unit, such as 30d.\nOnce that is put right: stepwell runs',
    ]);
  });

  test("a worker with a retention tidies its own host's folders", async () => {
    const folders = ['plain/elsewhere', 'cools/cooling'].map((name) => makeFolder(site, name));
    await site.serve(['worker'], { env: { STEPWELL_RETENTION: '1d' } });
    await until(() => !fs.existsSync(folders[0]));
    expect(fs.existsSync(folders[1])).toBe(true);
  });
});

test('the retention setting has the scheduler prune', async ({ open }) => {
  const site = (await open('embedded')).write({ ...WORKFLOWS, 'stepwell.yaml': 'retention: 1s' });
  const { ok, api } = await startService(site);
  await ok('workflows/waits/runs', { id: 'open' });
  await ok('workflows/parent/runs', { id: 'ended', inputs: { names: ['plain'] } });
  await until(async () => (await api('runs/ended')).status === 404);
  await until(async () => (await ok('runs')).data.length === 1);
  expect((await ok('runs')).data).toMatchObject([{ id: 'open' }]);
});
