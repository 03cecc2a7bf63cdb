// Pruning trims a long run that has not ended. What is left of it repeats no effect and gets round no approver.
import { expect, test } from 'vitest';
import { describeModes } from '../support/fixtures.js';
import { call, child, useReplaying } from '../support/replaying.js';
import { until } from '../support/until.js';
import { counted, each, fetch, JOINED, PAUSED, REGIONS, report } from './shapes.js';

/** A run keeps its latest 10,000 entries, so this step makes all before it old enough to trim. */
const TALK = 'talk: {run: "seq 11500"}';
const WAIT = 'wait: {call: signal.wait, args: {name: go}}';
const SAVE = `save: ${call(`save${JOINED}`)}`;

describeModes('a trimmed run', ['embedded', 'postgres'], (mode) => {
  const rig = useReplaying(mode, {
    ...REGIONS,
    asking: 'steps: {inner: {call: human.approve, args: {message: Inner?}}}',
  });
  const { fail, replay, refusal, ok, asked, children } = rig;
  const waits = (id) => until(async () => (await ok(`runs/${id}/why`)).reasons.some(({ kind }) => kind === 'signal'));
  const goOn = (id) => ok(`runs/${id}/signals/go`, {}).then(() => ok(`runs/${id}?wait=80`));

  async function prune(id, more) {
    const { workflow } = await ok(`runs/${id}`);
    const total = { history: 0, logs: 0 };
    for (let hasMore = true; hasMore; ) {
      const answer = await ok('prune', { olderThan: '0s', confirm: true, workflow, ...more });
      for (const kind of Object.keys(total)) total[kind] += answer.counts[kind];
      ({ hasMore } = answer);
    }
    return total;
  }
  const start = (id, steps, broken = []) => fail(id, `name: ${id}\nsteps: {${steps}}`, broken, { wait: 0 });

  test('loses only what is old, says so, keeps its counts, and goes on', async () => {
    const loop = each('"${array.range(5)}"', 'n', `get: ${call('get${n}')}`);
    const { since } = await start('long', `loop: ${loop}, ${TALK}, ${WAIT}, last: ${call('last')}`);
    await waits('long');
    const { steps } = await ok('runs/long/steps');
    expect(await prune('long', { olderThan: '1h' })).toEqual({ history: 0, logs: 0 });
    const preview = await prune('long', { confirm: false });
    expect([preview.history >= 5, preview.logs > 1000]).toEqual([true, true]);
    expect(await prune('long')).toEqual(preview);
    expect(await prune('long')).toEqual({ history: 0, logs: 0 });

    const notice = `trimmed of its oldest step records (${preview.history}) and log lines (${preview.logs})`;
    expect(await ok('runs/long/steps')).toMatchObject({
      steps,
      diagnostics: [{ message: expect.stringContaining(notice) }],
    });
    const [first, ...lines] = (await rig.site.cli('logs', 'long')).stdout.split('\n');
    expect(first).toContain(notice);
    expect(lines.map((line) => Number(line.split(' ').at(-1)))).toEqual(
      Array.from({ length: 11_500 - preview.logs }, (_, at) => preview.logs + at + 1),
    );
    since();
    expect([(await goOn('long')).status, since()]).toEqual(['completed', ['last']]);
  });

  test('is refused an onward replay through what is gone, and its items are still replayed', async () => {
    const { since, mend } = await start('onward', `${fetch()}, bill: ${call('bill')}, ${TALK}, ${WAIT}, ${SAVE}`, [
      'getb',
    ]);
    await waits('onward');
    await prune('onward');
    await goOn('onward');
    mend();
    since();
    expect(await refusal('onward', { onward: true })).toMatch(/^409 The old history of run onward has been trimmed/);
    await replay('onward', { itemsOnly: true });
    expect(since()).toEqual(['getb']);
    const { steps } = await ok('runs/onward/steps');
    expect(steps.find(({ name }) => name === 'get').counts).toEqual({ completed: 3, replayed: 1 });
  });

  test('keeps a large result for as long as a variable has it', async () => {
    const read = (count) => `{run: "seq -s, ${count}", result: page}`;
    const again = `again: {call: signal.wait, args: {name: again}}`;
    const others = each('"${array.range(8)}"', 'n', `other: ${read('40000')}`);
    const body = `first: ${read('30000')}, ${TALK}, ${WAIT}, say: ${call('say${page.stdout.length}')}, others: ${others}, more: {run: "seq 11500"}, ${again}`;
    const { since } = await start('large', `all: {steps: {${body}, end: {return: "\${page.stdout.length}"}}}`);
    const stored = async () => (await ok('runs/large/attempts?path=all/first')).data.length;
    await waits('large');
    await prune('large');
    expect(await stored()).toBe(1);
    await rig.restart();
    await ok('runs/large/signals/go', {});
    await until(async () => (await ok('runs/large/why')).reasons.some(({ subject }) => subject === 'again'));
    await prune('large');
    expect([await stored(), since()]).toEqual([0, ['say168894']]);
    await rig.restart();
    await ok('runs/large/signals/again', {});
    expect((await ok('runs/large?wait=80')).output).toBe(228_894);
  });

  if (mode !== 'embedded') return;

  test('is replayed onward where only earlier steps were trimmed', async () => {
    const { since, mend } = await start('later', `bill: ${call('bill')}, ${TALK}, ${WAIT}, ${fetch()}, ${SAVE}`, [
      'getb',
    ]);
    await waits('later');
    expect((await prune('later')).history).toBe(1);
    await goOn('later');
    mend();
    since();
    await replay('later', { onward: true });
    expect(since()).toEqual(['getb', 'saveabc']);
  });

  test("asks its own and its children's approvers again for a fork", async () => {
    const ask = 'ask: {call: human.approve, args: {message: Outer?}}';
    const { since } = await start('fork', `${ask}, sub: ${child('asking')}, ${TALK}, ${WAIT}, pay: ${call('pay')}`);
    const approve = async (id) => {
      const { subject } = await asked(id);
      await ok(`runs/${id}/approve`, {});
      return subject;
    };
    await approve('fork');
    await approve((await until(async () => (await children('fork'))[0])).id);
    await waits('fork');
    expect((await prune('fork')).logs).toBeGreaterThan(0);
    await goOn('fork');
    since();
    await ok('runs/fork/replay', { from: 'pay', id: 'heir' });
    expect(await approve('heir')).toContain('Outer?');
    expect([(await asked('heir')).subject, since()]).toEqual([expect.stringContaining('Inner?'), []]);
  });

  test('keeps the journal of a replay that is under way, also across a restart', async () => {
    const { witness } = rig.site;
    witness.open('slow2');
    const slow = `slow: ${call('slow${good.length}?hold=slow${good.length}')}`;
    const steps = `${fetch()}, ${slow}, bill: ${call('bill')}, ${TALK}, ${SAVE}`;
    const { since, mend } = await fail('busy', `name: busy\nsteps: {${steps}}`, ['getb']);
    mend();
    await ok('runs/busy/replay', { onward: true });
    await until(() => witness.count('busy-slow3'));
    expect(await prune('busy')).toEqual({ history: 0, logs: expect.toSatisfy((count) => count > 0) });
    await rig.restart();
    await until(() => witness.count('busy-slow3') === 2);
    witness.open('slow3');
    expect((await ok('runs/busy?wait=80')).status).toBe('completed');
    expect(since()).toEqual(['getb', 'saveabc', 'slow3', 'slow3']);
  });

  test('loses nothing while its replay is paused', async () => {
    const steps = `${fetch()}, ${TALK}, ${counted('[north]')}, each: ${each('"${list}"', 'm', report('m'))}`;
    const { answer, since } = await rig.onwardToPause('paused', `name: paused\nsteps: {${steps}}`);
    expect([answer, await prune('paused')]).toEqual([PAUSED, { history: 0, logs: 0 }]);
    await replay('paused', { inPlace: true });
    expect(since()).toEqual(['totalnorth3']);
  });
});
