// Replaying and cancelling many runs, and backfills.
import { describe, test } from 'vitest';
import { servers } from '../support/fixtures.js';
import { all, refusalOf, useOperating } from '../support/operating.js';
import { call, child } from '../support/replaying.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

const HOLD = '{call: signal.wait, args: {name: go}}';
const nightly = (name, more = '', header = '') => `${header}
triggers: [{cron: "30 2 * * *", timezone: Europe/Rome, input_map: {day: "\${trigger.scheduled_date}"}${more}}]
steps: {load: ${get(`${name}-\${args.day}?hold=${name}`)}}`;

const sides = (...names) => `triggers: [${names.map((name) => `{cron: "@yearly", input_map: {side: ${name}}}`)}]
steps: {a: {return: "\${args.side}"}}`;

const rig = useOperating({
  order: `attributes: {lot: "\${args.lot}"}
steps: {charge: ${call('charge')}, ship: ${call('ship', 'retry: 1')}, tell: ${call('tell?hold=${args.lot}')}}`,
  family: `attributes: {lot: family}
steps: {charge: ${call('charge')}, each: {parallel: {in: [1, 2], as: n, onError: continue, steps: {part: ${child('part', 'n: "${n}"')}}}}}`,
  part: `attributes: {lot: family}\nsteps: {fit: ${call('fit-${args.n}', 'retry: 1')}}`,
  final: `attributes: {lot: family}\nreplay: never\nsteps: {a: {raise: no}}`,
  outer: `attributes: {lot: held}\nsteps: {inner: {try: {steps: {a: ${child('inner')}}}, except: {steps: {b: ${call('caught')}}}}}`,
  inner: `attributes: {lot: held}\nsteps: {hold: ${HOLD}}`,
  nightly: nightly('nightly'),
  single: nightly('single', ', overlap: skip'),
  cool: nightly('cool', '', 'limits: [{type: cooldown, after: 300ms}]'),
  old: nightly('old'),
  grown: sides('eu'),
  edited: sides('eu'),
  added: sides('eu', 'us'),
  late: 'attributes: {lot: kept}\nsteps: {a: {call: sys.log, args: {message: a}}, b: {call: http.get, args: {url: "${1 / 0}"}}}',
  idle: `steps: {hold: ${HOLD}}`,
  often: `triggers: [{cron: "* * * * *", timezone: Europe/Rome}]
steps: {a: {switch: [{condition: "\${trigger.scheduled_at == '2026-03-28T23:00:00.000Z'}", raise: no}]}}`,
  live: `triggers: [{cron: "* * * * * *", overlap: skip}]
steps: {old: {switch: [{condition: "\${trigger.scheduled_date == '2020-01-01'}", steps: {hold: ${HOLD}}}]}}`,
  napping: `attributes: {lot: napping}\nsteps: {a: ${call('a', 'retry: 1')}, all: {try: {steps: {hold: ${HOLD}}}, finally: {steps: {b: ${call('b')}}}}}`,
  pair: `triggers: [{cron: "0 0 1 1 *", input_map: {side: a}}, {cron: "0 0 1 */6 *", input_map: {side: b}}]
steps: {a: {return: "\${args.side + trigger.scheduled_date}"}}`,
});

/** Runs of `order` that have charged and then failed, and whose cause is mended. */
async function failOrders(lot, count) {
  const ids = Array.from({ length: count }, (_, n) => `${lot}${String(n).padStart(2, '0')}`);
  for (const id of ids) rig.witness.broken.add(`${id}-ship`);
  await rig.sdk.startMany(
    'order',
    ids.map((id) => ({ id, inputs: { id, lot } })),
  );
  await rig.sdk.waitAll(ids);
  for (const id of ids) rig.witness.broken.delete(`${id}-ship`);
  return ids;
}

const held = (gate) => rig.witness.held().filter((request) => request.gate === gate).length;
const entriesOf = async ({ id }) =>
  (await all(rig.sdk.bulkEntries(id))).map(({ run, outcome, status, message }) => [run, outcome, status, message]);
const days = (name) =>
  rig.witness.keys().flatMap((key) => (key.startsWith(`${name}-`) ? key.slice(name.length + 1) : []));
const confirm = true;

describe('a bulk replay', () => {
  test('goes on after a crash, and repeats no finished step', async ({ expect }) => {
    const ids = await failOrders('crash', 40);
    rig.witness.open('crash');
    const { bulk } = await rig.sdk.replayAll({ where: { lot: 'crash' } }, { confirm, rate: 20 });
    await until(() => rig.witness.count('crash03-ship') === 2);
    await rig.restart();
    expect(await rig.sdk.waitForBulk(bulk.id)).toMatchObject({
      status: 'completed',
      outcomes: { done: 40, pending: 0 },
      statuses: { completed: 40 },
    });
    expect(ids.filter((id) => rig.witness.count(`${id}-charge`) !== 1)).toEqual([]);
    expect(await all(rig.sdk.audit({ action: 'replay', workflow: 'order' }))).toHaveLength(40);
  });

  describe.concurrent('beside others', () => {
    test('counts first, keeps to its concurrency, and stops', async ({ expect }) => {
      const [ids, filter] = [await failOrders('paced', 6), { where: { lot: 'paced' } }];
      expect(await rig.sdk.replayAll(filter)).toMatchObject({ count: 6, bulk: null });
      const options = { confirm, concurrency: 2, idempotencyKey: 'paced' };
      const { bulk } = await rig.sdk.replayAll(filter, options);
      await until(() => held('paced') === 2);
      expect((await rig.sdk.replayAll(filter, options)).bulk).toMatchObject({ id: bulk.id, total: 6, reached: 2 });
      expect(await refusalOf(rig.sdk.replayAll(filter, { ...options, rate: 1 }))).toMatch(/^409 This Idempotency-Key/);

      // Somebody else gets to the third run first.
      await rig.sdk.replay(ids[2]);
      await until(() => held('paced') === 3);
      rig.witness
        .held()
        .find(({ key }) => key === `${ids[0]}-tell`)
        .answer();
      await until(() => rig.witness.count(`${ids[3]}-tell`) === 1);
      expect(await rig.sdk.stopBulk(bulk.id)).toMatchObject({ status: 'stopped', stoppedBy: 'admin' });
      rig.witness.open('paced');
      await rig.sdk.waitAll(ids);
      expect(await entriesOf(bulk)).toEqual([
        [ids[0], 'done', 'completed', null],
        [ids[1], 'done', 'completed', null],
        [ids[2], 'skipped', 'completed', 'It is running by now.'],
        [ids[3], 'done', 'completed', null],
        [ids[4], 'pending', 'failed', null],
        [ids[5], 'pending', 'failed', null],
      ]);
      expect(await rig.ids({ bulk: bulk.id })).toEqual([ids[0], ids[1], ids[3]]);
    });

    test('takes no run that was not in its count, and one count begins one', async ({ expect }) => {
      const filter = { where: { lot: 'kept' }, since: '1h' };
      const ids = await failOrders('kept', 3);
      rig.witness.open('kept');
      // The last is older than the count, and fails only after it.
      await rig.sdk.pause('late', { reason: 'Not yet' });
      await rig.start('late', 'kept-late');
      const { count, counted } = await rig.sdk.replayAll(filter, { keep: true });
      await rig.sdk.unpause('late');
      await rig.ended('kept-late');
      await rig.sdk.replay(ids[0]);
      expect([count, (await rig.sdk.replayAll(filter)).count]).toEqual([3, 3]);

      for (const other of [
        rig.sdk.replayAll({ since: '1h' }, { confirm, counted }),
        rig.sdk.cancelAll(filter, { counted }),
      ].map(refusalOf))
        expect(await other).toMatch(/^409 That count was of something else/);
      expect(await refusalOf(rig.sdk.replayAll(filter, { confirm, counted: 'gone' }))).toMatch(/^409 .* Count again/);
      const { bulk } = await rig.sdk.replayAll(filter, { confirm, counted });
      expect((await entriesOf(bulk)).map(([run]) => run)).toEqual(ids.slice(1));
      expect((await rig.sdk.replayAll(filter, { confirm, counted })).bulk.id).toBe(bulk.id);
    });

    test('replays a family once, and goes on past a refusal', async ({ expect }) => {
      for (const n of [1, 2]) rig.witness.broken.add(`fam-fit-${n}`);
      await rig.start('final', 'final');
      await rig.start('family', 'fam');
      await rig.sdk.waitAll(['final', 'fam']);
      rig.witness.broken.delete('fam-fit-1');
      const { bulk } = await rig.sdk.replayAll({ where: { lot: 'family' } }, { confirm });
      expect(await rig.sdk.waitForBulk(bulk.id)).toMatchObject({
        outcomes: { done: 3, refused: 1 },
        statuses: { completed: 1, failed: 2 },
      });
      expect((await entriesOf(bulk))[0]).toEqual([
        'final',
        'refused',
        'failed',
        expect.stringContaining('replay: never'),
      ]);
      expect(['charge', 'fit-1', 'fit-2'].map((key) => rig.witness.count(`fam-${key}`))).toEqual([1, 2, 2]);
    });

    test('forks each run once with "from"', async ({ expect }) => {
      const ids = await failOrders('fork', 2);
      rig.witness.open('fork');
      const replay = async () =>
        rig.sdk.waitForBulk((await rig.sdk.replayAll({ idPrefix: 'fork' }, { confirm, from: 'ship' })).bulk.id);
      expect(await replay()).toMatchObject({ outcomes: { done: 2 }, statuses: { completed: 2 } });
      expect(await replay()).toMatchObject({ outcomes: { skipped: 2 } });
      expect(ids.flatMap((id) => ['charge', 'tell'].map((key) => rig.witness.count(`${id}-${key}`)))).toEqual([
        1, 1, 1, 1,
      ]);
    });

    test('is no success while a run has not ended, whose first cancel is the one that counts', async ({ expect }) => {
      rig.witness.broken.add('nap-a');
      await rig.start('napping', 'nap').then(() => rig.ended('nap'));
      rig.witness.broken.delete('nap-a');
      expect((await rig.site.cli('replay', '--where', 'lot=napping', '--yes')).exitCode).toBe(4);
      await rig.sdk.pause('napping', { reason: 'Its "finally" waits' });
      for (const reason of ['first', 'second']) await rig.sdk.cancel('nap', { reason });
      expect((await rig.ok('runs/nap/steps')).cancellation.reason).toBe('first');
    });

    test('is refused without a filter, and for runs that have not ended', async ({ expect }) => {
      expect(await refusalOf(rig.sdk.replayAll({}, { confirm }))).toBe('400 filter: must choose the runs by something');
      expect(await refusalOf(rig.sdk.cancelAll({ zone: 'UTC' }, { confirm }))).toBe(
        '400 filter: must choose the runs by something',
      );
      expect(await refusalOf(rig.sdk.replayAll({ status: 'waiting' }))).toMatch(/^400 .*has not ended/);
      const source = 'steps: {charge: {return: 1}}';
      expect(await refusalOf(rig.sdk.replayAll({ since: '1h' }, { source }))).toMatch(
        /^400 filter.workflow: must name/,
      );
      expect(await refusalOf(rig.sdk.cancelAll({ bulk: 'typo' }))).toBe('404 There is no bulk action "typo".');
      expect(await rig.sdk.replayAll({ idPrefix: 'none' }, { confirm })).toMatchObject({ count: 0, bulk: null });
    });
  });
});

test('a bulk cancel takes parents before their children', async ({ expect }) => {
  for (const id of ['h1', 'h2']) await rig.start('outer', id);
  for (const id of ['h1', 'h2']) await rig.waits(id, 'signal');
  const { bulk } = await rig.sdk.cancelAll({ where: { lot: 'held' } }, { confirm, reason: 'Closed' });
  expect(await rig.sdk.waitForBulk(bulk.id)).toMatchObject({ outcomes: { done: 4 }, statuses: { cancelled: 4 } });
  expect(rig.witness.count('h1-caught')).toBe(0);
  expect(await rig.ok('runs/h2/steps')).toMatchObject({ cancellation: { by: 'admin', reason: 'Closed' } });
});

test('the command that a count prints takes only the runs of that count', async ({ expect }) => {
  await rig.start('idle', 'idle-1');
  const { stderr } = await rig.site.cli('cancel', '--workflow', 'idle');
  await rig.start('idle', 'idle-2');
  await rig.site.cli(.../To do it: stepwell (.*)/.exec(stderr)[1].split(' '));
  expect(await rig.ids({ workflow: 'idle', status: 'cancelled' })).toEqual(['idle-1']);
});

describe('a backfill', () => {
  const march = { since: '2026-03-27', until: '2026-03-31', confirm };
  const MARCH = ['27', '28', '29', '30', '31'].map((day) => `2026-03-${day}`);
  const backfill = async (workflow, options) =>
    rig.sdk.waitForBulk((await rig.sdk.backfill(workflow, options)).bulk.id);

  describe.concurrent('beside others', () => {
    test('runs each tick once, a few at a time, although two are asked for at once', async ({ expect }) => {
      const begun = await Promise.all([1, 2].map(() => rig.sdk.backfill('nightly', { ...march, concurrency: 1 })));
      await until(() => held('nightly') === 2);
      expect(await rig.ids({ workflow: 'nightly', since: '1h' })).toHaveLength(2);
      rig.witness.open('nightly');
      for (const { bulk } of begun) await rig.sdk.waitForBulk(bulk.id);
      expect(days('nightly').sort()).toEqual(MARCH);
      // The clocks skip 02:30 on the 29th.
      const runs = await all(rig.sdk.runs({ workflow: 'nightly' }));
      expect(runs.map(({ trigger }) => trigger.subject.slice(8, 16)).sort()).toEqual([
        '27T01:30',
        '28T01:30',
        '29T01:00',
        '30T00:30',
        '31T00:30',
      ]);
      expect(runs[0].startedBy).toBe('admin');

      expect(await rig.sdk.backfill('nightly', march)).toEqual({
        count: 0,
        sample: [],
        notes: ['Ticks that have a run already are left out, unless you give "again": 5.'],
        bulk: null,
      });
      await backfill('nightly', { ...march, since: '2026-03-31', again: true });
      expect(rig.witness.count('nightly-2026-03-31')).toBe(2);
    });

    test.for(['single', 'cool'])('waits for what would skip or reject a tick of %s', async (workflow, { expect }) => {
      const { bulk } = await rig.sdk.backfill(workflow, { ...march, until: '2026-03-29' });
      await until(() => held(workflow) === 1);
      expect(await rig.sdk.call('bulks.get', { bulk: bulk.id })).toMatchObject({ reached: 1 });
      rig.witness.open(workflow);
      expect(await rig.sdk.waitForBulk(bulk.id)).toMatchObject({ statuses: { completed: 3 } });
      expect(days(workflow)).toEqual(MARCH.slice(0, 3));
    });

    test('gives each of two schedules its run for a tick that they share', async ({ expect }) => {
      const { id } = await backfill('pair', { since: '2025-01-01', until: '2025-12-31', confirm });
      const runs = await rig.sdk.waitAll(await rig.ids({ bulk: id }));
      expect(runs.map(({ output }) => output).sort()).toEqual(['a2025-01-01', 'b2025-01-01', 'b2025-07-01']);
      expect(await rig.sdk.backfill('pair', { since: '2025-01-01', until: '2025-12-31' })).toMatchObject({ count: 0 });
    });

    test('starts only the ticks of a schedule that has been added', async ({ expect }) => {
      const year = { since: '2025-01-01', until: '2025-12-31', confirm };
      await backfill('grown', year);
      rig.site.write({ 'workflows/grown.yaml': sides('us', 'eu') });
      await until(async () => (await rig.ok('workflows/grown')).source.includes('us}'));
      await backfill('grown', year);
      const runs = await rig.sdk.waitAll(await rig.ids({ workflow: 'grown' }));
      expect(runs.map(({ output }) => output).sort()).toEqual(['eu', 'us']);
    });

    test("rejects the schedule's tick that it holds up, which then runs once", async ({ expect }) => {
      const at = (time) => ({ since: time, until: time, confirm });
      const { bulk } = await rig.sdk.backfill('live', at('2020-01-01T00:00:00Z'));
      const rejected = await until(async () => (await all(rig.sdk.runs({ workflow: 'live', status: 'rejected' })))[0]);
      expect(rejected.error.message).toContain('of a backfill has not ended');
      await rig.sdk.pause('live', { reason: 'Enough', schedule: true });
      const next = (await rig.sdk.backfill('live', at(rejected.trigger.subject))).bulk;
      const [held] = await rig.ids({ bulk: bulk.id });
      expect((await rig.sdk.call('bulks.get', { bulk: next.id })).obstacle).toMatchObject({ run: held });
      for (const ask of ['planReplay', 'replay'])
        expect(await refusalOf(rig.sdk[ask](rejected.id))).toMatch(/^409 .* cannot start yet/);
      await rig.sdk.signal(held, 'go');
      await rig.sdk.waitForBulk(next.id);
      expect(await refusalOf(rig.sdk.replay(rejected.id))).toMatch(/^409 The tick .* has been backfilled/);
    });

    test('does not take a tick whose run has been pruned for a missed one', async ({ expect }) => {
      rig.witness.open('old');
      await backfill('old', { ...march, since: '2026-03-30' });
      expect((await rig.ok('prune', { olderThan: '0', workflow: 'old', confirm })).counts.runs).toBe(2);
      expect(await rig.sdk.backfill('old', { ...march, confirm: false })).toMatchObject({
        count: 3,
        notes: ['Ticks that may have had a run which has been pruned are left out, unless you give "again": 2.'],
      });
      const { days } = await rig.sdk.call('workflows.ticks', { workflow: 'old', month: '2026-03' });
      expect(days.slice(28, 30)).toMatchObject([
        { earlier: 1, pruned: 0 },
        { earlier: 0, pruned: 1 },
      ]);
    });

    test('is refused where the file has changed since its count', async ({ expect }) => {
      const year = { since: '2025-01-01', until: '2025-12-31' };
      const { counted } = await rig.sdk.backfill('edited', { ...year, keep: true });
      rig.site.write({ 'workflows/edited.yaml': sides('us', 'eu') });
      await until(async () => (await rig.ok('workflows/edited')).source.includes('us}'));
      expect(await refusalOf(rig.sdk.backfill('edited', { ...year, confirm, counted }))).toBe(
        '409 The file of edited has changed since that count. Count again.',
      );
    });

    test("shows in its ticks' days, which are those of the schedule's zone", async ({ expect }) => {
      await backfill('often', { since: '2026-03-28 23:59', until: '2026-03-29 00:01', confirm });
      await backfill('often', { since: '2026-03-29 00:01', until: '2026-03-29 00:01', again: true, confirm });
      const { zone, days } = await rig.sdk.call('workflows.ticks', { workflow: 'often', month: '2026-03' });
      expect([zone, days.length]).toEqual(['Europe/Rome', 31]);
      expect(days.slice(27, 30).map(({ date, runs, earlier }) => [date, runs, earlier])).toEqual([
        ['2026-03-28', { completed: 1 }, 1439],
        ['2026-03-29', { completed: 1, failed: 1 }, 1378],
        ['2026-03-30', {}, 1440],
      ]);
      expect(await rig.ids({ workflow: 'often', tickDate: '2026-03-29', zone })).toHaveLength(3);
      const [future] = (await rig.sdk.call('workflows.ticks', { workflow: 'often', month: '2999-01' })).days;
      expect(future).toMatchObject({ missed: 0, upcoming: 1440 });
    });

    test.runIf(servers)('shows a tick as missed only if its own schedule was published by then', async ({ expect }) => {
      await rig.site.sql(`update stepwell.triggers set since = '2024-12-01' where workflow = 'added' and position = 0`);
      const firstOf = async (month) => (await rig.sdk.call('workflows.ticks', { workflow: 'added', month })).days[0];
      expect(await firstOf('2024-01')).toMatchObject({ missed: 0, earlier: 2 });
      expect(await firstOf('2025-01')).toMatchObject({ missed: 1, earlier: 1 });
    });

    test('starts no tick of the future, and needs a schedule', async ({ expect }) => {
      expect(await rig.sdk.backfill('nightly', { since: '2999-01-01', until: '2999-12-31' })).toMatchObject({
        count: 0,
      });
      expect(await refusalOf(rig.sdk.backfill('order', march))).toBe('409 order has no schedule in its file.');
    });
  });
});
