// A replay goes into children, and up to the parents that failed because of them.
import { describe, test } from 'vitest';
import { canRun } from '../support/fixtures.js';
import { call, child, useReplaying } from '../support/replaying.js';
import { until } from '../support/until.js';

const each = (list, steps, more) => `{parallel: {in: ${list}, as: n, key: "\${n}", ${more}, steps: {${steps}}}}`;
const WORKFLOWS = {
  order: `steps: {charge: ${call('charge${args.n}')}, ship: ${call('ship${args.n}${args.to ?? args.n}')}, end: {return: "\${args.n}"}}`,
  middle: `steps: {first: ${call('first')}, order: ${child('order', 'n: x', 'result: r')}, last: ${call('last')}, end: {return: "\${r}"}}`,
  rows: `steps: {hello: ${call('hello')}, each: ${each('"${args.rows}"', `put: ${call('put${n}')}`, 'onError: ignore, result: all, yield: "${n}"')}, end: {return: "\${all}"}}`,
  sleeper: 'steps: {nap: {call: sys.sleep, args: {seconds: 1h}}}',
};
const ORDERS = (onError) =>
  `steps: {each: ${each('[a, b, c]', `order: ${child('order', 'n: "${n}"')}`, `onError: ${onError}, result: all`)}, end: {return: "\${all}"}}`;

describe.each(['embedded', 'redis'].filter(canRun))('on %s', (mode) => {
  const rig = useReplaying(mode, WORKFLOWS);
  const { fail, replay, plan, refusal, children, ok, fill } = rig;
  const ended = (id) => ok(`runs/${id}?wait=80`);
  const failedChildren = async (id) =>
    (await children(id)).filter(({ status }) => status === 'failed').map((run) => run.id);

  describe.concurrent('a family', () => {
    test.for(['top', 'bottom', 'all'])('is replayed once, at any depth, from the %s', async (id, { expect }) => {
      const { since, mend } = await fail(
        id,
        `steps: {middle: ${child('middle', '', 'result: r')}, end: {return: "\${r}"}}`,
        ['shipxx'],
      );
      const [middle] = await failedChildren(id);
      const [bottom] = await failedChildren(middle);
      mend();
      const runs = { top: [id], bottom: [bottom], all: [bottom, id, middle] }[id];
      expect((await plan(runs[0])).runs.map((run) => run.id)).toEqual([id, middle, bottom]);
      expect((await ok('replays', { runs })).data.map(({ error }) => error)).toEqual(runs.map(() => null));
      expect(await rig.service.sdk.result(runs[0])).toBe('x');
      expect([(await ended(id)).output, since()]).toEqual(['x', ['last', 'shipxx']]);
      expect((await children(middle)).map((run) => [run.id, run.status, run.root])).toEqual([
        [bottom, 'completed', id],
      ]);
    });

    test('replays one of several failed children, and no other', async ({ expect }) => {
      const { since, mend } = await fail('one', ORDERS('continue'), ['shipaa', 'shipcc']);
      mend();
      const [first] = await failedChildren('one');
      const { output } = await replay(first);
      expect([(await ended('one')).status, since()]).toEqual(['failed', [`ship${output}${output}`]]);
      expect([(await replay('one')).output, since().length]).toEqual([['a', 'b', 'c'], 1]);
    });

    test('goes on inside the children that a failure had cancelled', async ({ expect }) => {
      const { calls, mend } = await fail('stop', ORDERS('stop'), ['shipbb']);
      mend();
      expect((await replay('stop')).output).toEqual(['a', 'b', 'c']);
      const charges = rig.site.witness.requests.filter(({ key }) => key.startsWith('stop-charge'));
      expect([new Set(charges.map((one) => one.idempotencyKey)).size, calls().includes('shipcc')]).toEqual([3, true]);
      expect(await children('stop')).toHaveLength(3);
    });

    test('carries the mended rows of a completed child on through its parent', async ({ expect }) => {
      const source = `steps: {rows: ${child('rows', 'rows: [a, b]', 'result: r')}, sum: ${call("sum${text.join(r, '+')}")}}`;
      const { since, mend } = await fail('passed', source, ['putb']);
      const [{ id: inner }] = await children('passed');
      mend();
      expect(await ok('runs/passed/dead')).toEqual({ inChildren: 1, sinceReplay: 0 });
      for (const id of ['passed', inner]) expect(await refusal(id)).toMatch(/^409 In run passed, the step sum/);
      await replay(inner, { itemsOnly: true });
      expect((await ended('passed')).unseen).toMatchObject([{ steps: ['sum'] }, { run: inner, steps: ['end'] }]);
      expect(await replay('passed', { onward: true })).toMatchObject({ status: 'completed', unseen: [] });
      expect([since(), (await children('passed')).length]).toEqual([['putb', 'suma+b'], 1]);
    });

    test('gives a later child its new inputs, and only its new rows run', async ({ expect }) => {
      const fetch = each(
        '[a, b]',
        `get: ${call('get${n}')}, add: {assign: {_: "\${array.push(good, n)}"}}`,
        'onError: ignore, shared: [good]',
      );
      const source = `steps: {none: {assign: {good: []}}, fetch: ${fetch}, rows: ${child('rows', 'rows: "${list.sort(good)}"', 'result: r')}, end: {return: "\${r}"}}`;
      const { since, mend } = await fail('inputs', source, ['geta']);
      mend();
      expect([(await replay('inputs', { onward: true })).output, since()]).toEqual([
        ['a', 'b'],
        ['geta', 'puta'],
      ]);
      const [{ id }, ...others] = await children('inputs');
      expect([(await ended(id)).inputs.rows, others]).toEqual([['a', 'b'], []]);
    });

    test('keeps the child of an item that a pass has held at an earlier step', async ({ expect }) => {
      const fetch = each('[a]', `get: ${call('get')}, add: {assign: {sum: 1}}`, 'onError: ignore, shared: [sum]');
      const orders = each('[x]', `tell: ${call('tell${sum}')}, order: ${child('order', 'n: x')}`, 'onError: ignore');
      const { since, mend } = await fail(
        'held',
        `steps: {zero: {assign: {sum: 0}}, fetch: ${fetch}, orders: ${orders}}`,
        ['get', 'shipxx'],
      );
      mend();
      await replay('held', { items: ['a'], onward: true });
      expect(since()).toEqual(['get']);
      await replay('held', { onward: true });
      expect([since(), (await ok('runs/held/totals')).dead]).toEqual([['shipxx', 'tell1'], 0]);
    });

    test("takes a correction into the item's child, which does not charge again", async ({ expect }) => {
      const source = `steps: {each: ${each('[a]', `set: {assign: {to: nowhere}}, order: ${child('order', 'n: "${n}", to: "${to}"')}`, 'onError: stop')}}`;
      const { since } = await fail('set', source, ['shipanowhere']);
      expect([(await replay('set', { items: ['a'], set: { to: 'home' } })).status, since()]).toEqual([
        'completed',
        ['shipahome'],
      ]);
    });

    test('takes a corrected file for the child, and retries inside the child that it had', async ({ expect }) => {
      const { since } = await fail(
        'with',
        `steps: {order: ${child('order', 'n: a', 'retry: {attempts: 2, delay: 0}')}}`,
        ['shipaa'],
      );
      const [superseded, last] = await failedChildren('with');
      expect(await refusal(superseded)).toMatch(/^409 .*started another in its place/);
      expect([(await replay('with')).status, since()]).toEqual(['failed', ['shipaa', 'shipaa']]);
      await replay(last, { source: fill(WORKFLOWS.order.replace('-ship', '-send')) });
      expect([(await ended('with')).status, since()]).toEqual(['completed', ['sendaa']]);
    });

    test('replays a child whose failure was caught only by its own id', async ({ expect }) => {
      const source = `steps: {t: {try: ${child('order', 'n: a', 'result: r')}, except: {assign: {r: none}}}, next: ${call('next')}, end: {return: "\${r}"}}`;
      const { since, mend } = await fail('caught', source, ['shipaa', 'next']);
      mend();
      expect((await plan('caught')).leftBehind).toEqual([expect.stringContaining('caught the failure of 1 child run')]);
      expect([(await replay('caught')).output, since()]).toEqual(['none', ['next']]);
      await replay((await failedChildren('caught'))[0]);
      expect([(await ended('caught')).output, since()]).toEqual(['a', ['shipaa']]);
    });

    test('is not replayed once a fork has taken it over', async ({ expect }) => {
      const { since, mend } = await fail('forked', `steps: {order: ${child('order', 'n: a')}}`, ['shipaa']);
      mend();
      await replay('forked', { from: 'order', id: 'forked-again' });
      since();
      expect((await ended('forked')).takenOverBy).toBe('forked-again');
      for (const id of ['forked', ...(await failedChildren('forked'))])
        expect(await refusal(id)).toMatch(/^409 Run forked has been taken over by its fork forked-again/);
      expect((await ok('replays', { runs: ['forked'] })).data[0].error).toContain('taken over');
      expect(since()).toEqual([]);
    });

    test('is done by its last fork alone', async ({ expect }) => {
      const { since, mend } = await fail('twice', `steps: {a: ${call('a')}, b: ${call('b')}}`, ['b']);
      await replay('twice', { from: 'b', id: 'twice-1' });
      mend();
      await replay('twice', { from: 'b', id: 'twice-2' });
      since();
      await replay('twice', { from: 'b', id: 'twice-1' });
      expect([await refusal('twice-1'), since()]).toEqual([expect.stringContaining('by its fork twice-2'), []]);
      expect((await ended('twice-2')).takenOverBy).toBe(null);
    });

    test('is not forked past dead items that nobody has given up', async ({ expect }) => {
      const source = `steps: {each: ${each('[a]', `get: ${call('get')}`, 'onError: ignore')}, last: ${call('last')}}`;
      const { since } = await fail('stranded', source, ['get']);
      expect(await refusal('stranded', { from: 'last' })).toContain('has dead items at "each"');
      await ok('runs/stranded/items/recover', { action: 'dead-letter', items: ['a'], reason: 'gone' });
      expect([(await replay('stranded', { from: 'last' })).status, since()]).toEqual(['completed', ['last']]);
    });

    test('leaves the child of a given-up item out of a bulk replay', async ({ expect }) => {
      const { since, mend } = await fail('given', ORDERS('continue'), ['shipaa', 'shipbb']);
      mend();
      await ok('runs/given/items/recover', { action: 'dead-letter', items: ['a'], reason: 'gone' });
      const [first, ...others] = await failedChildren('given');
      await replay(first, { others, bulk: true });
      expect([(await ended('given')).output, since()]).toEqual([[null, 'b', 'c'], ['shipbb']]);
    });

    test('is cancelled from the top, so that no parent sees a failure', async ({ expect }) => {
      const source = `steps: {t: {try: ${child('sleeper')}, except: ${call('handler')}}}`;
      const { calls } = await fail('cancel', source, [], { wait: 0 });
      const { id } = await until(async () => (await children('cancel')).find(({ startedAt }) => startedAt));
      await ok('cancellations', { runs: [id, 'cancel'] });
      expect([(await ended('cancel')).status, (await ended(id)).status, calls()]).toEqual([
        'cancelled',
        'cancelled',
        [],
      ]);
      expect(await refusal(id)).toMatch(/^409 .*its parent cancel was cancelled/);
    });
  });
});
