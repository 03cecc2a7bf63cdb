// Pausing a workflow. Each case pauses workflows of its own.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, test } from 'vitest';
import { all, refusalOf, useOperating } from '../support/operating.js';
import { call, child } from '../support/replaying.js';
import { until } from '../support/until.js';

const reason = 'The carrier is down';
/** Long enough for a loaded machine to do a few steps in. The cases pause for longer. */
const TIMEOUT_MS = 6000;
const minutes = TIMEOUT_MS / 60_000;
const hold = (more = '') => `{call: signal.wait, args: {name: go, ${more}}}`;
const gated = call('first?hold=${args.id}');

const rig = useOperating({
  pure: 'triggers: [{event: paid}]\nsteps: {a: {return: 1}}',
  parent: `steps: {each: {parallel: {in: [1, 2], as: n, steps: {kid: ${child('kid', 'n: "${n}"')}}}}}`,
  kid: `steps: {first: ${gated}, second: ${call('second-${args.n}')}}`,
  timed: `timeout-minutes: ${minutes}
steps:
  block: {timeout: ${TIMEOUT_MS}ms, steps: {first: ${gated}, second: ${call('second')}}}`,
  asking: `steps: {hold: ${hold(`timeout: ${TIMEOUT_MS}ms`)}}`,
  twice: `timeout-minutes: ${minutes}
steps: {first: ${gated}, hold: ${hold()}, second: ${call('second')}}`,
  above: `timeout-minutes: ${minutes}\nsteps: {below: ${child('below')}}`,
  below: `steps: {first: ${gated}, second: ${call('second')}}`,
  beside: `steps:
  both:
    parallel:
      onError: continue
      branches:
        - {block: {timeout: ${TIMEOUT_MS}ms, steps: {kid: ${child('slow')}, after: ${call('after?hold=${args.id}-after')}}}}
        - {apart: {timeout: ${TIMEOUT_MS / 2}ms, steps: {nap: {call: sys.sleep, args: {seconds: 600}}}}}`,
  slow: `steps: {first: ${gated}, second: ${call('second')}}`,
  ...Object.fromEntries(
    ['holding', 'ahead', 'behind'].map((name) => [name, `steps: {guard: {lock: door, steps: {first: ${gated}}}}`]),
  ),
  ...Object.fromEntries(
    Object.entries({ sharing: 2, narrow: 1 }).map(([name, limit]) => [
      name,
      `steps: {guard: {lock: {key: hall, limit: ${limit}}, steps: {first: ${gated}}}}`,
    ]),
  ),
  cool: 'limits: [{type: cooldown, after: 1ms}]\nsteps: {a: {return: 1}}',
  tidy: `steps: {guard: {try: {steps: {hold: ${hold()}}}, finally: {steps: {tidy: ${call('tidy')}}}}}`,
  filled: 'triggers: [{cron: "* * * * * *", catchup: all}]\nsteps: {a: {return: 1}}',
  flaky: `steps: {send: ${call('send', 'retry: 1')}}`,
  ...Object.fromEntries(
    ['last', 'all'].map((catchup) => [
      `ticks-${catchup}`,
      `triggers: [{cron: "* * * * * *", catchup: ${catchup}}]\nsteps: {a: {return: 1}}`,
    ]),
  ),
});

const statusOf = async (id) => (await rig.sdk.get(id)).status;

/** Pauses a workflow while the first step of the run `id` is under way, and then lets that step end. */
async function pauseAfterFirst(workflow, id, count = 1) {
  await until(() => rig.witness.count(`${id}-first`) === count);
  await rig.sdk.pause(workflow, { reason });
  rig.witness.open(id);
}

describe('a pause', () => {
  test('lets starts and events wait, even those without an effect, and survives a crash', async ({ expect }) => {
    const team = await rig.clientFor('ops', { role: 'run' });
    expect(await team.pause('pure', { reason })).toMatchObject([
      { workflow: 'pure', by: 'ops', reason, schedule: false },
    ]);
    await rig.start('pure', 'p');
    await rig.sdk.emit('paid');
    await until(async () => (await rig.ids({ workflow: 'pure' })).length === 2);
    await rig.restart();
    await rig.start('flaky', 'beside');
    await rig.ended('beside');
    expect(await rig.ids({ workflow: 'pure', status: 'queued' })).toHaveLength(2);
    expect((await rig.why('p')).reasons).toMatchObject([
      { kind: 'workflow_pause', message: expect.stringMatching(/^pure was paused by ops at .*: The carrier is down$/) },
    ]);

    const listed = async () => (await rig.ok('pauses')).data.filter(({ workflow }) => workflow === 'pure');
    const unpause = (seen) => rig.sdk.call('workflows.unpause', { workflow: 'pure', seen });
    const earlier = await listed();
    await rig.sdk.pause('pure', { reason: 'An outage' });
    expect(await refusalOf(unpause(earlier))).toBe('409 admin has paused pure since: An outage');
    expect((await unpause(await listed())).data).toHaveLength(1);
    expect(await rig.sdk.unpause('pure')).toEqual([]);
    expect((await rig.sdk.waitAll(await rig.ids({ workflow: 'pure' }))).map(({ output }) => output)).toEqual([1, 1]);
    expect((await all(rig.sdk.audit({ subject: 'pure' }))).map(({ actor, action }) => `${actor} ${action}`)).toEqual([
      'admin unpause',
      'admin pause',
      'ops pause',
    ]);
    expect(await refusalOf(rig.sdk.pause('puer', { reason }))).toBe(
      '404 There is no workflow "puer"; did you mean "pure"?',
    );
  });

  describe.concurrent('of a workflow at work', () => {
    test("stops its runs' children, in a fan-out, before their next effect", async ({ expect }) => {
      await rig.start('parent', 'fan');
      await pauseAfterFirst('parent', 'fan', 2);
      await sleep(1500);
      expect(rig.witness.keys().filter((key) => key.startsWith('fan-second'))).toEqual([]);
      expect((await rig.why('fan')).answer).toContain(reason);
      await rig.sdk.unpause('parent');
      expect((await rig.ended('fan')).status).toBe('completed');
      expect(['first', 'second-1', 'second-2'].map((key) => rig.witness.count(`fan-${key}`))).toEqual([2, 1, 1]);
    });

    test.for([
      ['the timeouts of a run and of a block', 'timed', 'timed'],
      ['the timeout of a parent that waits for it', 'above', 'below'],
    ])('stops %s', async ([, workflow, paused], { expect }) => {
      await rig.start(workflow, workflow);
      await pauseAfterFirst(paused, workflow);
      await sleep(TIMEOUT_MS + 1000);
      expect([await statusOf(workflow), rig.witness.count(`${workflow}-second`)]).toEqual(['running', 0]);
      await rig.sdk.unpause(paused);
      expect(await rig.ended(workflow)).toMatchObject({ status: 'completed' });
    });

    test('stops the timeout of the block around a child, beyond its end, and of no other block', async ({ expect }) => {
      await rig.start('beside', 'beside-child');
      await pauseAfterFirst('slow', 'beside-child');
      const failed = async () =>
        (await rig.ok('runs/beside-child/steps')).steps.flatMap(({ path, counts }) => (counts.failed ? path : []));
      expect(await until(async () => (await failed())[0])).toContain('apart');
      const unpausedAt = Date.now();
      const [{ at }] = await rig.sdk.unpause('slow');
      const { createdAt, finishedAt } = await rig.ended('beside-child');
      expect(rig.witness.count('beside-child-after')).toBe(1);
      expect(Date.parse(finishedAt) - Date.parse(createdAt)).toBeGreaterThan(TIMEOUT_MS + unpausedAt - Date.parse(at));
    });

    test('lets others take a lock that its run waits for, and is named by a cooldown', async ({ expect }) => {
      await rig.start('holding', 'holding');
      await until(() => rig.witness.count('holding-first') === 1);
      for (const name of ['ahead', 'behind']) await rig.start(name, name).then(() => rig.waits(name, 'lock'));
      await rig.sdk.pause('ahead', { reason });
      for (const gate of ['holding', 'ahead', 'behind']) rig.witness.open(gate);
      expect([(await rig.ended('behind')).status, rig.witness.count('ahead-first')]).toEqual(['completed', 0]);
      await rig.sdk.unpause('ahead');
      expect((await rig.ended('ahead')).status).toBe('completed');

      expect(await refusalOf(rig.sdk.pause('cool', { reason, schedule: true }))).toBe(
        '409 cool has no schedule to pause.',
      );
      await rig.sdk.pause('cool', { reason });
      await rig.sdk.start('cool');
      expect(await refusalOf(rig.sdk.start('cool'))).toMatch(/^429 .*waits until cool is unpaused/);
    });

    test('keeps nobody out of a lock with its lower limit, and has its place again once unpaused', async ({
      expect,
    }) => {
      const holds = (id) => until(() => rig.witness.count(`${id}-first`) === 1, `${id} holds the lock`);
      await rig.start('sharing', 'hall-1').then(() => holds('hall-1'));
      await rig.start('narrow', 'hall-2').then(() => rig.waits('hall-2', 'lock'));
      await rig.sdk.pause('narrow', { reason });
      await rig.start('sharing', 'hall-3').then(() => holds('hall-3'));
      await rig.start('sharing', 'hall-4').then(() => rig.waits('hall-4', 'lock'));
      await rig.sdk.unpause('narrow');
      for (const gate of ['hall-1', 'hall-3']) rig.witness.open(gate);
      await holds('hall-2');
      expect(rig.witness.count('hall-4-first')).toBe(0);
      for (const gate of ['hall-2', 'hall-4']) rig.witness.open(gate);
    });

    test("stops a wait's timeout, which then has only the rest of its time", async ({ expect }) => {
      await Promise.all([rig.start('asking', 'told'), rig.start('asking', 'untold')]);
      const [, { until: dueAt }] = await Promise.all([rig.waits('told', 'signal'), rig.waits('untold', 'signal')]);
      const [{ at }] = await rig.sdk.pause('asking', { reason });
      await sleep(TIMEOUT_MS + 1000);
      expect((await rig.why('untold')).reasons.map(({ until }) => until)).toEqual([undefined, undefined]);
      expect(await rig.sdk.signal('told', 'go')).toMatchObject({ status: 'completed' });
      await rig.sdk.unpause('asking');
      const [{ at: endedAt }] = await all(rig.sdk.audit({ subject: 'asking' }));
      const { until: putOffTo } = await rig.waits('untold', 'signal');
      // The pause's end and its audit entry are two statements apart.
      const pausedMs = Date.parse(endedAt) - Date.parse(at);
      expect(Math.abs(Date.parse(putOffTo) - Date.parse(dueAt) - pausedMs)).toBeLessThan(1000);
      const { error, finishedAt } = await rig.ended('untold');
      expect([error.code, Date.parse(finishedAt) >= Date.parse(putOffTo) - 10]).toEqual(['timeout', true]);
    });

    test("is left out of a run's timeout that stops for a signal afterwards", async ({ expect }) => {
      await rig.start('twice', 'twice');
      await pauseAfterFirst('twice', 'twice');
      await sleep(TIMEOUT_MS + 1000);
      await rig.sdk.unpause('twice');
      await rig.waits('twice', 'signal');
      await rig.sdk.signal('twice', 'go');
      expect(await rig.ended('twice')).toMatchObject({ status: 'completed' });
    });

    test('takes a cancel, and holds its "finally"', async ({ expect }) => {
      await rig.start('tidy', 'gone');
      await rig.waits('gone', 'signal');
      await rig.sdk.pause('tidy', { reason });
      await rig.start('tidy', 'unborn');
      expect(await rig.sdk.cancel('unborn')).toMatchObject({ status: 'cancelled' });
      await rig.sdk.cancel('gone');
      await sleep(1500);
      expect(rig.witness.count('gone-tidy')).toBe(0);
      await rig.sdk.unpause('tidy');
      expect([(await rig.ended('gone')).status, rig.witness.count('gone-tidy')]).toEqual(['cancelled', 1]);
    });

    test('takes a replay, and holds its step', async ({ expect }) => {
      rig.witness.broken.add('again-send');
      await rig.start('flaky', 'again');
      await rig.ended('again');
      rig.witness.broken.delete('again-send');
      await rig.sdk.pause('flaky', { reason });
      await rig.sdk.replay('again');
      await sleep(1500);
      expect(rig.witness.count('again-send')).toBe(1);
      await rig.sdk.unpause('flaky');
      expect((await rig.ended('again')).status).toBe('completed');
    });

    test.for(['last', 'all'])(
      'of its schedule leaves the missed ticks to "catchup: %s"',
      async (catchup, { expect }) => {
        const workflow = `ticks-${catchup}`;
        const ticks = async () =>
          (await all(rig.sdk.runs({ workflow }))).flatMap(({ trigger }) =>
            trigger ? Date.parse(trigger.subject) : [],
          );
        await until(async () => (await ticks()).length > 0);
        const [{ at }] = await rig.sdk.pause(workflow, { reason, schedule: true });
        expect(await rig.sdk.result((await rig.sdk.start(workflow)).id)).toBe(1);
        await sleep(4000);
        // A tick that was being fired as the pause began may be among the runs.
        const [from, to] = [Date.parse(at) + 1000, Date.now() - 1000];
        const during = async () => (await ticks()).filter((tick) => tick > from && tick < to).length;
        expect(await during()).toBe(0);
        await rig.sdk.unpause(workflow);
        await until(async () => (await ticks()).some((tick) => tick > to + 2000));
        expect(await during()).toBe(catchup === 'last' ? 0 : Math.ceil(to / 1000) - Math.floor(from / 1000) - 1);
      },
    );

    test('of its schedule is not caught up on where a backfill has run the ticks', async ({ expect }) => {
      const runs = () => all(rig.sdk.runs({ workflow: 'filled' }));
      const [{ at }] = await rig.sdk.pause('filled', { reason, schedule: true });
      const span = { since: at, until: new Date(Date.parse(at) + 3000).toISOString() };
      await until(() => Date.now() > Date.parse(span.until));
      await rig.sdk.waitForBulk((await rig.sdk.backfill('filled', { ...span, confirm: true })).bulk.id);
      await rig.sdk.unpause('filled');
      await until(async () => (await runs()).some(({ trigger }) => trigger.subject > span.until));
      const during = (await runs()).filter(({ trigger: { subject } }) => subject > at && subject <= span.until);
      expect(during).toHaveLength(3);
      expect(during[0].startedBy).toBe('admin');
    });
  });
});
