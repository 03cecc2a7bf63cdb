// Schedulers come, go and crash: each tick and each revision still has exactly one run.
import fs from 'node:fs';
import path from 'node:path';
import pg from 'pg';
import { describe } from 'vitest';
import { servers, test } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

const ECHO = 'steps: {a: {return: "${trigger}"}}';
const cron = (fields, more = '', steps = ECHO) => `triggers: [{cron: "${fields}", ${more}}]\n${steps}`;

/** What triggered each of the workflow's runs, in order. */
const subjectsOf = async (site, workflow) =>
  (
    await site.sql(
      `select options->'trigger'->>'subject' as subject from stepwell.runs where workflow = $1 order by 1`,
      [workflow],
    )
  ).map(({ subject }) => subject);
const ticksOf = async (site, workflow) => (await subjectsOf(site, workflow)).map((time) => Date.parse(time) / 1000);

describe.runIf(servers).concurrent('triggers', () => {
  test('three schedulers that are killed in turn give one run a tick, and follow edits', async ({ open, expect }) => {
    const tick = (fields) => ({ 'workflows/tick.yaml': cron(fields, 'catchup: all') });
    const site = (await open('postgres')).write({
      ...tick('* * * * * *'),
      'workflows/clock.yaml': cron('* * * * * *'),
    });
    const schedulers = await Promise.all([0, 1, 2].map(() => site.serve(['scheduler'])));
    for (const at of [0, 1, 2]) {
      await schedulers[at].crash();
      schedulers[at] = await site.serve(['scheduler']);
    }
    const ticks = await until(async () => (await ticksOf(site, 'tick')).length >= 10 && ticksOf(site, 'tick'));
    expect(ticks).toEqual(ticks.map((_, at) => ticks[0] + at));
    expect(
      await site.sql(`select from stepwell.runs where created_at < (options->'trigger'->>'subject')::timestamptz`),
    ).toEqual([]);

    /** The ticks of the three seconds after the one in which `change` is made. */
    const ticksAfter = async (change) => {
      change();
      const from = Math.ceil(Date.now() / 1000) + 1;
      await until(async () => (await ticksOf(site, 'clock')).at(-1) > from + 2);
      return (await ticksOf(site, 'tick')).filter((time) => time >= from);
    };
    expect((await ticksAfter(() => site.write(tick('*/2 * * * * *')))).filter((time) => time % 2 === 1)).toEqual([]);
    const { length } = await ticksOf(site, 'tick');
    await until(async () => (await ticksOf(site, 'tick')).length > length, 'the new schedule fires');
    expect(await ticksAfter(() => fs.rmSync(path.join(site.dir, 'workflows/tick.yaml')))).toEqual([]);
  });

  test('ticks from downtime follow catchup, by the files as they are afterwards', async ({ open, expect }) => {
    const names = ['none', 'last', 'all', 'retired', 'moved'];
    const files = (note) =>
      Object.fromEntries(
        names.map((name, at) => [
          `workflows/${name}.yaml`,
          `${note}\n${cron('0 0 0 * 1 * 2020-2025', `catchup: ${names[Math.min(at, 2)]}`)}`,
        ]),
      );
    const site = (await open('postgres')).write(files('# first'));
    await (await site.serve(['scheduler'])).crash();
    await site.sql(`update stepwell.triggers set due_at = '2020-01-01T00:00Z'`);
    const edited = files('description: edited elsewhere');
    edited['workflows/retired.yaml'] += '\ndeprecated: true';
    site.write({ ...edited, 'workflows/moved.yaml': cron('0 0 1 * 1 * 2020-2025') });

    // The dead scheduler still counts as the elected one, and its schedules are still the published ones.
    await site.serve(['scheduler']);
    await site.sql(
      `update stepwell.processes set heartbeat_at = now() - interval '11s' where started_at = (select min(started_at) from stepwell.processes)`,
    );
    await until(async () => (await site.sql('select from stepwell.triggers where due_at is not null')).length === 0);
    const [none, last, all, retired, moved] = await Promise.all(names.map((name) => subjectsOf(site, name)));
    expect([none, last, retired, moved]).toEqual([[], ['2025-01-31T00:00:00.000Z'], [], []]);
    expect([new Set(all).size, all.length, all[0], all.at(-1)]).toEqual([
      100,
      100,
      '2022-01-25T00:00:00.000Z',
      last[0],
    ]);
  });

  test('a scheduler with other files says so, and a freeze leaves no burst of ticks', async ({ open, expect }) => {
    const site = (await open('postgres')).write({
      'workflows/tick.yaml': cron('* * * * * *', 'catchup: none'),
      'other/workflows/tick.yaml': ECHO,
    });
    const { child } = await site.serve(['scheduler']);
    const other = await site.serve(['scheduler', '--workspace', 'other']);
    await until(() => other.child.said.includes('files differ'));
    await until(async () => (await ticksOf(site, 'tick')).length >= 6);
    const [{ at }] = await site.sql(
      `update stepwell.triggers set due_at = due_at - interval '72s' returning now() as at`,
    );
    await until(() => child.said.includes('has missed ticks'));
    const late = `select from stepwell.runs where created_at > $1
      and created_at - (options->'trigger'->>'subject')::timestamptz > interval '4.5s'`;
    expect(await site.sql(late, [at])).toEqual([]);
    expect(other.child.said.match(/files differ/g)).toHaveLength(1);
  });

  test('a parked run ends on its old text, and the next tick uses the new', async ({ open, expect }) => {
    const version = (steps) => ({ 'workflows/w.yaml': cron('* * * * * *', 'overlap: skip', `steps: {${steps}}`) });
    const site = (await open('postgres')).write(
      version(`wait: {call: signal.wait, args: {name: go}}, old: ${get('old')}`),
    );
    const { ok, sdk } = await startService(site);
    const { id } = await until(async () => (await ok('runs?status=waiting')).data[0]);
    site.write(version(`new: ${get('new')}, renamed: {return: 1}`));
    await until(async () => (await ok('workflows/w')).source.includes('renamed'));
    await sdk.signal(id, 'go');
    await until(() => site.witness.count('new') > 0);
    expect([site.witness.keys().slice(0, 2), site.witness.count('old')]).toEqual([['old', 'new'], 1]);
  });

  test('a crash on either side of the commit makes one revision and one run', async ({ open, expect }) => {
    const site = (await open('postgres')).write({
      'workflows/consume.yaml': `triggers: [{on_kind: k}]\n${ECHO}`,
      'publish.yaml': 'steps: {a: {call: entity.publish, args: {name: "${run.id}", kind: k, space: s}}}',
    });
    for (const point of ['written', 'committed']) {
      await site.submit('publish.yaml', point);
      const doomed = site.start(['serve', 'worker'], { preload: 'die-at-effect.mjs', env: { DIE_AT: point } });
      expect((await doomed).signal).toBe('SIGKILL');
    }
    // Spares the test the wait until they are taken for dead.
    await site.sql('delete from stepwell.processes');
    await Promise.all([site.serve(), site.serve(['scheduler'])]);
    for (const id of ['written', 'committed']) expect((await site.finished(id)).status).toBe('completed');
    await until(async () => (await site.sql('select from stepwell.events')).length === 0);
    expect(await site.sql('select number from stepwell.revisions')).toEqual([{ number: 1 }, { number: 1 }]);
    expect(await subjectsOf(site, 'consume')).toEqual(['kref://s/committed.k?r=1', 'kref://s/written.k?r=1']);
  });

  test('an event fires though it commits late or its scheduler dies, but not for a much later workflow', async ({
    own,
    open,
    expect,
  }) => {
    const site = (await open('postgres')).write({ 'workflows/w.yaml': `triggers: [{event: e}]\n${ECHO}` });
    const [{ sdk }, scheduler] = await Promise.all([startService(site, ['ledger']), site.serve(['scheduler'])]);
    const insert = (at) =>
      `insert into stepwell.events (at, kind, topic, depth, bytes, facts) values (${at}, 'event', 'e', 0, 2, '{}')`;
    const count = async () => (await subjectsOf(site, 'w')).length;
    const late = new pg.Client(site.databaseUrl);
    await own(late.connect().then(() => ({ close: () => late.end() })));
    await late.query(`begin; ${insert('now()')}`);
    await site.sql(insert(`now() - interval '2 days'`));
    await sdk.emit('e');
    await until(async () => (await count()) > 0);
    await late.query('commit');
    await until(async () => (await count()) > 1);

    const held = await site.hold('lock table stepwell.tasks in share mode');
    await sdk.emit('e');
    const isMidway = `select from pg_locks as held where relation = 'stepwell.events'::regclass and mode = 'RowExclusiveLock'
      and exists (select from pg_locks where pid = held.pid and not granted)`;
    await until(async () => (await site.sql(isMidway)).length > 0, 'the scheduler has taken the event');
    await scheduler.crash();
    await held.close();
    await site.serve(['scheduler']);
    await until(async () => (await site.sql('select from stepwell.events')).length === 0);
    expect(await count()).toBe(3);
  });
});
