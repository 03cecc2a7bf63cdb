// Finding runs, and reading how they stand.
import { describe, test } from 'vitest';
import { all, refusalOf, useOperating } from '../support/operating.js';
import { call, child } from '../support/replaying.js';
import { until } from '../support/until.js';

const HOLD = '{call: signal.wait, args: {name: go}}';

const rig = useOperating({
  order: `attributes: {customer: "\${args.customer}", kind: order}
steps:
  check: {switch: [{condition: "\${args.code}", raise: {code: "\${args.code}", message: "\${args.code}\\0"}}]}`,
  label: `attributes: {stage: new}
steps:
  each:
    parallel:
      in: [a, b]
      as: name
      steps: {mark: {call: attributes.set, args: {values: "\${args.marks[name]}"}}}
  send: ${call('send')}`,
  masked: `params: [{name: pin, type: string, mask: true}]
attributes: {pin: "\${args.pin}"}
steps: [{name: a, run: "true"}]`,
  slow: `deadline: 1s\nsteps: {hold: ${HOLD}}`,
  quick: 'deadline: 1h\nsteps: {a: {return: 1}}',
  alert: 'triggers: [{run: {status: late}}]\nattributes: {about: "${args.id}"}\nsteps: {a: {return: "${args.status}"}}',
  count: `steps:
  first: {assign: {n: 1}}
  work:
    steps:
      more: {assign: {n: 2}}
      each: {parallel: {in: [x], as: name, steps: {own: {assign: {m: 3}}, hold: ${HOLD}}}}`,
  outer: `steps: {inner: ${child('inner')}}`,
  inner: `steps: {hold: ${HOLD}}`,
});

describe.concurrent('runs', () => {
  test('are found by each part of the filter, and by several', async ({ expect }) => {
    const before = new Date().toISOString();
    await rig.start('order', 'f_1', { customer: 'a=b' }, { attributes: { region: 'eu' } });
    await rig.start('order', 'f_2', { customer: 7, code: 'no "stock"' }, { attributes: { region: 'eu', kind: null } });
    await rig.start('order', 'fx3', { customer: 12345678901234567890n, code: 'other' });
    const [first, second] = await rig.sdk.waitAll(['f_1', 'f_2', 'fx3']);
    expect(first).toMatchObject({ attributes: { customer: 'a=b', kind: 'order', region: 'eu' }, startedBy: 'admin' });
    expect(second.attributes).toEqual({ customer: '7', region: 'eu' });

    const every = ['f_1', 'f_2', 'fx3'];
    for (const [filter, found] of [
      [{ where: { customer: 'a=b' } }, ['f_1']],
      [{ where: { customer: '12345678901234567890' } }, ['fx3']],
      [{ where: { region: 'eu', customer: 7 } }, ['f_2']],
      [{ where: { region: 'eu' }, status: 'completed' }, ['f_1']],
      [{ where: { region: 'us' } }, []],
      [{ errorCode: 'no "stock"' }, ['f_2']],
      [{ idPrefix: 'f_' }, ['f_1', 'f_2']],
      [{ version: first.version.slice(0, 6) }, every],
      [{ version: '0000000000' }, []],
      [{ workflow: 'order', since: before, until: before.slice(0, 10) }, every],
      [{ workflow: 'order', since: '1h' }, every],
      [{ workflow: 'order', until: '1h' }, []],
      [{ workflow: 'order', until: first.createdAt }, ['f_1']],
    ])
      expect(await rig.ids(filter), JSON.stringify(filter)).toEqual(found);

    const paged = await all(rig.sdk.list('runs.list', { where: 'region=eu', limit: 1 }));
    expect(paged.map(({ id }) => id)).toEqual(['f_2', 'f_1']);
  });

  test('refuse a filter that could mean something else', async ({ expect }) => {
    for (const [filter, cause] of [
      [{ since: '30' }, /^400 since: "30" is not a date or a time.*or a duration with its unit/],
      [{ since: '2026-02-30' }, /^400 since: /],
      [{ since: '1h', until: '2h' }, /^400 until: "2h" is earlier than "since"/],
      [{ since: '2026-01-01', zone: 'Rome' }, /^400 zone: /],
      [{ where: { customer: undefined } }, /^400 where.*must be NAME=VALUE/],
    ])
      expect(await refusalOf(rig.ids(filter))).toMatch(cause);
    expect(await refusalOf(rig.start('order', 'bad', { customer: [1] }))).toMatch(
      /^400 the attribute "customer" must be text/,
    );
    expect(await refusalOf(rig.start('quick', 'bad', {}, { attributes: { 'a b': 1 } }))).toMatch(
      /^400 an attribute's name/,
    );
  });

  test('keep the attributes that steps set, through a replay and into a fork', async ({ expect }) => {
    rig.witness.broken.add('l-send');
    await rig.start('label', 'l', { marks: { a: { stage: null, a: 1 }, b: { b: true } } });
    expect(await rig.ended('l')).toMatchObject({ status: 'failed' });
    expect(await rig.ids({ where: { stage: 'new', a: 1 } })).toEqual([]);
    rig.witness.broken.delete('l-send');
    expect((await rig.replay('l')).attributes).toEqual({ a: '1', b: 'true' });
    expect((await rig.replay('l', { from: 'send', id: 'l2' })).attributes).toEqual({ a: '1', b: 'true' });
    expect(await rig.ids({ where: { a: 1, b: true } })).toEqual(['l', 'l2']);

    await rig.start('label', 'long', { marks: { a: { a: 'x'.repeat(501) }, b: {} } });
    expect((await rig.ended('long')).error.message).toContain('at most 500 printable characters');
  });

  test('show no masked input in an attribute', async ({ expect }) => {
    expect((await rig.sdk.start('masked', { pin: '4711' })).attributes).toEqual({ pin: '***' });
  });

  test('are late once, go on, and are not late if they end in time', async ({ expect }) => {
    await Promise.all([rig.start('slow', 'tardy'), rig.start('quick', 'prompt')]);
    const [alert] = await until(
      async () => (await rig.ids({ where: { about: 'tardy' } })).slice(0, 1).at(0) && rig.ids({ workflow: 'alert' }),
    );
    expect(await rig.sdk.result(alert)).toBe('late');
    await rig.sdk.signal('tardy', 'go');
    expect(await rig.ended('tardy')).toMatchObject({ status: 'completed', isLate: true });
    const prompt = await rig.ended('prompt');
    expect([prompt.isLate, Math.round((Date.parse(prompt.deadline) - Date.parse(prompt.createdAt)) / 60_000)]).toEqual([
      false,
      60,
    ]);
    expect(await rig.ids({ late: true })).toEqual(['tardy']);
    expect(await rig.ids({ workflow: 'alert' })).toEqual([alert]);
  });

  test('give their variables as they are now', async ({ expect }) => {
    await rig.start('count', 'c');
    await rig.waits('c', 'signal');
    const read = async (path) => {
      const { note, variables, branches } = await rig.sdk.call('runs.variables', { run: 'c', path });
      const named = (all) => Object.fromEntries(all.map(({ name, json }) => [name, JSON.parse(json)]));
      return { note, n: named(variables).n, branches: branches.map(({ step, variables }) => [step, named(variables)]) };
    };
    const now = { note: 'As they are now.', n: 2, branches: [['work/each/hold', { name: 'x', m: 3 }]] };
    expect(await read()).toEqual(now);
    expect(await read('work/each/hold')).toEqual(now);
    expect(await read('first')).toEqual({
      note: 'As they were when the run first reached first.',
      n: undefined,
      branches: [],
    });
    await rig.sdk.cancel('c');
    await rig.ended('c');
    expect(await read()).toMatchObject({ note: 'As they were when the run ended.', n: 2 });
  });

  test("keep a cancel's reason, also for their children", async ({ expect }) => {
    const team = await rig.clientFor('ops', { role: 'run' });
    await rig.start('outer', 'o');
    const { run: inner } = await rig.waits('o', 'signal');
    await team.cancel('o', { reason: 'The customer has left' });
    const cancellation = { by: 'ops', reason: 'The customer has left', run: 'o' };
    expect(await rig.ok('runs/o/steps')).toMatchObject({ cancellation });
    expect(await rig.ok(`runs/${inner}/steps`)).toMatchObject({ cancellation });
    expect(await rig.ended(inner)).toMatchObject({ startedBy: 'admin' });
  });
});
