// Naming items, plans, corrections, giving up, and approvers.
import { describe, test } from 'vitest';
import { canRun } from '../support/fixtures.js';
import { call, child, useReplaying } from '../support/replaying.js';
import { until } from '../support/until.js';

const fanOut = (list, as, steps, more = 'onError: continue') =>
  `{parallel: {in: ${list}, as: ${as}, ${more}, steps: {${steps}}}}`;
const tour = (steps) =>
  `steps: {regions: ${fanOut('[north, south]', 'region', `shops: ${fanOut('[x]', 'shop', steps)}`, 'key: "${region}", onError: continue')}}`;
const TOUR = tour(`visit: ${call('${region}${shop}')}`);
const APPROVE = '{call: human.approve, args: {message: "pay ${n}?"}, result: ok}';

describe.each(['embedded', 'redis'].filter(canRun))('on %s', (mode) => {
  const rig = useReplaying(mode, { asking: 'steps: {ask: {call: human.approve, args: {message: fine?}}}' });
  const { fail, replay, plan, refusal, items, ok, asked } = rig;
  const ended = (id) => ok(`runs/${id}?wait=80`);

  describe.concurrent('an item', () => {
    test('is named by its path or its id, and its bare key is refused where it fits several', async ({ expect }) => {
      const { since, mend } = await fail('names', TOUR, ['northx', 'southx']);
      mend();
      expect(await ok('runs/names/totals')).toMatchObject({ dead: 2, causes: [{ fanOut: 'regions/shops', count: 2 }] });
      expect(await refusal('names', { items: ['0'] })).toMatch(
        /^409 "0" fits several items: north\/0 \(id:2.*south\/0 \(id:3/,
      );
      await replay('names', { items: ['south/0'] });
      expect(since()).toEqual(['southx']);
      expect([(await replay('names', { items: ['id:2'] })).status, since()]).toEqual(['completed', ['northx']]);
    });

    test("is refused where its key is another item's id", async ({ expect }) => {
      const source = `steps: {each: ${fanOut('[a, "id:0"]', 'n', `get: ${call('get')}`, 'key: "${n}", onError: continue')}}`;
      await fail('odd', source, ['get']);
      expect(await refusal('odd', { items: ['id:0'] })).toContain('fits several items: a (id:0, in each), id:0 (id:1');
    });

    test('is told from its namesakes in other rounds and other fan-outs', async ({ expect }) => {
      const each = (name) => fanOut('[a]', 'n', `get: ${call(name)}`, 'key: "${n}", onError: ignore');
      const source = `steps: {loop: {for: {in: [0, 1], as: i, steps: {inner: ${each('round${i}')}}}}, other: ${each('other')}}`;
      const { since, mend } = await fail('rounds', source, ['round0', 'round1', 'other']);
      mend();
      expect(await refusal('rounds', { items: ['a'] })).toMatch(/^409 .*fits several/);
      await replay('rounds', { stage: 'get', fanOut: 'other' });
      expect(since()).toEqual(['other']);
      await replay('rounds', { items: [(await items('rounds'))[1].id] });
      expect(since()).toEqual(['round1']);
    });

    test('inside a dead one is replayed without that one', async ({ expect }) => {
      const inner = fanOut('[x]', 'm', `get: ${call('inner')}`, 'onError: ignore');
      const { since, mend } = await fail(
        'within',
        `steps: {e: ${fanOut('[a]', 'n', `in: ${inner}, own: ${call('own')}`)}}`,
        ['inner', 'own'],
      );
      mend();
      await replay('within', { items: ['0/0'] });
      expect(since()).toEqual(['inner']);
    });

    test('is corrected, and the history keeps both values', async ({ expect }) => {
      const { since } = await fail('set', TOUR, ['southx']);
      expect(await refusal('set', { items: ['south/0'], set: { shpo: 1 } })).toMatch(
        /^409 .*no variable "shpo".*did you mean "shop"/,
      );
      expect(await refusal('set', { items: ['south'], set: { region: 1 } })).toMatch(
        /^409 .*stopped inside the fan-out/,
      );
      expect(await refusal('set', { stage: 'visit', set: { shop: 1 } })).toMatch(/^400 /);
      expect([(await replay('set', { items: ['south/0'], set: { shop: 'y' } })).status, since()]).toEqual([
        'completed',
        ['southy'],
      ]);
      expect((await ok('runs/set/steps')).decisions).toMatchObject([
        { by: 'admin', details: { set: { shop: { before: 'x', after: 'y' } } } },
      ]);
    });

    test.for(['continue', 'stop', 'ignore'])(
      'that was given up under "%s" is left alone, until it is named',
      async (onError, { expect }) => {
        const id = `up-${onError}`;
        const each = fanOut(
          '[a, b]',
          'n',
          `get: ${call('${n}')}`,
          `key: "\${n}", concurrencyLimit: 1, onError: ${onError}, result: all, yield: "\${n}"`,
        );
        const { since, mend } = await fail(id, `steps: {e: ${each}, end: {return: "\${all}"}}`, ['a', 'b']);
        mend();
        await ok(`runs/${id}/items/recover`, { action: 'dead-letter', items: ['a'], reason: 'gone' });
        expect((await plan(id)).leftBehind).toEqual([expect.stringContaining('1 dead item will stay dead')]);
        expect([(await replay(id)).output, since()]).toEqual([[null, 'b'], ['b']]);
        expect(await items(id, 'state=dead')).toMatchObject([{ name: 'a', isGivenUp: true }]);
        expect([(await replay(id, { items: ['a'] })).output, since()]).toEqual([['a', 'b'], ['a']]);
      },
    );
  });

  describe.concurrent('a plan', () => {
    test('counts the items that never began, and ties a replay to itself', async ({ expect }) => {
      const each = fanOut('[a, b, c, d]', 'n', `get: ${call('${n}')}, put: ${call('put${n}')}`, 'concurrencyLimit: 1');
      const { since, mend } = await fail('tied', `steps: {e: ${each}, last: ${call('last')}}`, ['a', 'c']);
      const first = await plan('tied');
      expect(first.runs).toMatchObject([
        { steps: [{ step: 'e/get', dead: 1, unstarted: 3 }], afterwards: ['e/put', 'last'] },
      ]);
      expect(since()).toEqual([]);
      mend('a');
      await replay('tied', { plan: first.id });
      // Another item has died since.
      expect(await refusal('tied', { plan: first.id })).toMatch(/^409 .*more than its plan/);
      expect(await refusal('tied', { plan: 'nonsense' })).toMatch(/^400 /);
    });
  });

  describe.concurrent('an approver', () => {
    test('names an item as a replay does', async ({ expect }) => {
      await fail('who', tour('ask: {call: human.approve}'), [], { wait: 0 });
      await until(async () => (await asked('who')).count === 2);
      expect((await rig.service.api('runs/who/approve', { body: { item: '0' } })).json.detail).toContain(
        'fits several',
      );
      await ok('runs/who/reject', { item: 'south/0' });
      await ok('runs/who/approve', { item: (await items('who', 'state=running')).at(-1).id });
      await ended('who');
      expect((await items('who', 'state=completed')).map(({ name }) => name)).toEqual(['north', 'north/0']);
    });

    test.for(['continue', 'ignore'])(
      'is asked again for a corrected item under "%s", and sees the change',
      async (onError, { expect }) => {
        const id = `again-${onError}`;
        const each = fanOut(
          '[5]',
          'n',
          `ask: ${APPROVE}, pay: ${call('pay${n}')}`,
          `onError: ${onError}, result: all, yield: "\${n}"`,
        );
        const { since } = await fail(id, `steps: {e: ${each}, end: {return: "\${all}"}}`, ['pay5'], { wait: 0 });
        await asked(id);
        await ok(`runs/${id}/approve`, {});
        await ended(id);
        since();
        const correction = { items: ['0'], set: { n: 9000 } };
        expect((await plan(id, correction)).runs[0].approvals).toEqual(['e/ask']);
        await ok(`runs/${id}/replay`, correction);
        expect((await asked(id)).subject).toBe(
          'For the item 0, admin changes n from 5 to 9000; the approval was for: pay 5?',
        );
        await ok(`runs/${id}/reject`, {});
        await ended(id);
        expect([(await items(id))[0].error.code, since()]).toEqual(['rejected', []]);

        await ok(`runs/${id}/replay`, {});
        await asked(id);
        await ok(`runs/${id}/approve`, {});
        expect([(await ended(id)).output, since()]).toEqual([[9000], ['pay9000']]);
      },
    );

    test.for([
      ['own', '{call: human.approve, args: {message: fine?}}'],
      ['delegated', child('asking')],
    ])('is asked again by a fork past its %s approval, and by a fork of that', async ([id, ask], { expect }) => {
      const { since } = await fail(id, `steps: {ask: ${ask}, pay: ${call('pay')}}`, [], { wait: 0 });
      await ok(`runs/${(await asked(id)).run}/approve`, {});
      await ended(id);
      since();
      const fork = (from, to) => ok(`runs/${from}/replay`, { from: 'pay', id: to });
      await fork(id, `${id}2`);
      expect((await asked(`${id}2`)).subject).toContain('fine?');
      await ok(`runs/${id}2/reject`, {});
      expect([(await ended(`${id}2`)).error.code, since()]).toEqual(['rejected', []]);
      await ok(`runs/${id}2/replay`, {});
      await asked(`${id}2`);
      await ok(`runs/${id}2/approve`, {});
      expect([(await ended(`${id}2`)).status, since()]).toEqual(['completed', ['pay']]);
      await fork(`${id}2`, `${id}3`);
      expect([(await asked(`${id}3`)).kind, since()]).toEqual(['approval', []]);
    });
  });

  test('a signal that no step read is shown, and a repeat of its key with another payload is refused', async ({
    expect,
  }) => {
    await fail('signal', 'steps: {a: {call: signal.wait, args: {name: go}}}', [], { wait: 0 });
    const send = async (name, body) =>
      (await rig.service.api(`runs/signal/signals/${name}`, { body, headers: { 'idempotency-key': 'k' } })).status;
    expect([await send('og', '1'), await send('og', '1'), await send('og', '2'), await send('go', '2')]).toEqual([
      200, 200, 409, 200,
    ]);
    await ended('signal');
    expect((await ok('runs/signal/steps')).unreadSignals).toEqual([{ name: 'og', count: 1 }]);
  });
});
