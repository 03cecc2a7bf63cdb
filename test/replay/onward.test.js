// Mended items reach the steps after their fan-out, and nothing else runs.
import { describe, test } from 'vitest';
import { canRun } from '../support/fixtures.js';
import { call, useReplaying } from '../support/replaying.js';

const fanOut = (list, steps, more = 'key: "${n}", onError: ignore') =>
  `{parallel: {in: ${list}, as: n, ${more}, steps: {${steps}}}}`;
/** Sets `good` to the elements whose items completed. */
const fetch = (more = 'onError: ignore') =>
  `fetch: ${fanOut('[a, b, c]', `get: ${call('get${n}')}`, `key: "\${n}", result: got, yield: "\${n}", ${more}`)},
   none: {assign: {good: []}},
   keep: {for: {in: "\${got}", as: one, steps: {if: {switch: [{condition: "\${one}", assign: {_: "\${array.push(good, one)}"}}]}}}}`;
const GOOD = '"${good}"';
const JOINED = "${text.join(good, '')}";

describe.each(['embedded', 'redis'].filter(canRun))('on %s', (mode) => {
  const { fail, replay, plan, refusal, items, ok, fill } = useReplaying(mode);
  const states = async (id) => (await ok(`runs/${id}/totals`)).fanOuts.map((one) => one.states);

  describe.concurrent('an onward replay', () => {
    test('takes late rows through a keyed fan-out alone, and keeps the ids of its items', async ({ expect }) => {
      const source = `steps: {${fetch()}, same: ${call('same')}, save: ${fanOut(GOOD, `put: ${call('put${n}')}`)}, sum: ${call(`sum${JOINED}`)}}`;
      const { since, mend } = await fail('late', source, ['getb']);
      const before = await items('late');
      mend();
      expect(await refusal('late')).toMatch(/^409 .*save\/put, sum went on without.*--onward.*--items-only/);
      expect((await plan('late')).runs).toMatchObject([
        { steps: [{ step: 'fetch/get', fanOut: 'fetch', dead: 1 }], later: ['save/put', 'sum'], onwardFrom: 'fetch' },
      ]);
      expect(since()).toEqual([]);

      expect(await replay('late', { onward: true })).toMatchObject({ status: 'completed', unseen: [] });
      expect(since()).toEqual(['getb', 'putb', 'sumabc']);
      expect(await states('late')).toEqual([{ completed: 3 }, { completed: 3 }]);
      const named = ({ id, fanOut: path, name }) => `${id} ${path} ${name}`;
      expect((await items('late')).map(named)).toEqual(expect.arrayContaining(before.map(named)));
      const { steps } = await ok('runs/late/steps');
      expect(steps.filter(({ path }) => path.startsWith('fetch')).map(({ counts }) => counts)).toEqual([
        { completed: 1 },
        { completed: 3, replayed: 1 },
      ]);
      expect(steps.find(({ path }) => path === 'keep/if').counts).toEqual({ completed: 3 });
      expect(await refusal('late', { onward: true })).toMatch(/^409 .*nothing/);
    });

    test('finds the items of an unkeyed fan-out and the rounds of a loop again where they have moved', async ({
      expect,
    }) => {
      const steps = (name) =>
        `id: {assign: {id: "\${uuid.v4()}"}}, put: ${call(`${name}\${n}?id=\${id}&at=\${time.now()}`)}`;
      const source = `steps: {${fetch()}, save: ${fanOut(GOOD, steps('put'), 'onError: stop')}, each: {for: {in: ${GOOD}, as: n, steps: {${steps('mail')}}}}}`;
      const { since, mend } = await fail('moved', source, ['geta']);
      mend();
      await replay('moved', { onward: true });
      expect(since()).toEqual(['geta', 'maila', 'puta']);
      expect((await items('moved', 'fanOut=save')).map(({ key }) => key).sort()).toEqual(['0', '1', '2']);
    });

    test('is what a workflow with "replay: onward" does unasked', async ({ expect }) => {
      const { since, mend } = await fail(
        'default',
        `replay: onward\nsteps: {${fetch()}, sum: ${call(`sum${JOINED}`)}}`,
        ['getb'],
      );
      mend();
      await replay('default');
      expect(since()).toEqual(['getb', 'sumabc']);
    });

    test('catches up on what a replay of the items alone has left unseen', async ({ expect }) => {
      const source = `steps: {${fetch()}, sum: ${call(`sum${JOINED}`)}, end: {return: ${GOOD}}}`;
      const { since, mend } = await fail('unseen', source, ['geta', 'getb']);
      mend();
      const alone = await replay('unseen', { itemsOnly: true });
      expect([alone.output, since()]).toEqual([['c'], ['geta', 'getb']]);
      expect(alone.unseen).toMatchObject([{ step: 'fetch', items: 2, steps: expect.arrayContaining(['sum', 'end']) }]);
      expect((await ok('runs/unseen/why')).answer).toContain('have not seen 2 mended items of fetch');
      expect(await refusal('unseen')).toMatch(/^409 .*sum went on without/);
      expect(await replay('unseen', { onward: true })).toMatchObject({ output: ['a', 'b', 'c'], unseen: [] });
      expect(since()).toEqual(['sumabc']);
    });

    test('leaves the items that were not chosen, with what they had added to shared variables', async ({ expect }) => {
      const steps = `add: {assign: {total: "\${total + n}"}}, get: ${call('get${n}')}, more: {assign: {total: "\${total + 100}"}}`;
      const source = `steps: {zero: {assign: {total: 0}}, each: ${fanOut('[1, 2, 4]', steps, 'onError: ignore, shared: [total]')}, end: {return: "\${total}"}}`;
      const { since, mend, run } = await fail('part', source, ['get1', 'get2']);
      mend();
      expect([run.output, (await replay('part', { items: ['1'] })).output, since()]).toEqual([107, 207, ['get2']]);
      expect(await items('part', 'state=dead')).toMatchObject([{ key: '0', attempts: 1, error: { status: 503 } }]);
      expect([(await replay('part')).output, since()]).toEqual([307, ['get1']]);
    });

    test('goes the way that the run went after a handled failure, a timeout and a retry', async ({ expect }) => {
      const source = `steps: {${fetch()},
        card: {try: ${call('declined')}, except: ${call('other')}},
        wait: {timeout: 50ms, try: {call: signal.wait, args: {name: never}}, except: ${call('escalate')}},
        flaky: {retry: {attempts: 2, delay: 10ms}, steps: {one: ${call('one')}, two: ${call('two?fails=1')}}},
        status: ${call('status?status=404', 'result: reply')},
        end: {return: [${GOOD}, "\${reply.status}"]}}`;
      const { since, mend } = await fail('handled', source, ['getb', 'declined']);
      mend();
      expect([(await replay('handled')).output, since()]).toEqual([[['a', 'b', 'c'], 404], ['getb']]);
    });

    test('runs the items that never began in a fan-out whose failure was caught', async ({ expect }) => {
      const each = fanOut('[a, b, c]', `get: ${call('get${n}')}`, 'concurrencyLimit: 1');
      const source = `steps: {t: {try: {steps: {each: ${each}, ok: {assign: {how: whole}}}}, except: {assign: {how: part}}}, end: {return: "\${how}"}}`;
      const { since, mend, run } = await fail('caught', source, ['getb']);
      mend();
      expect((await plan('caught')).items).toEqual({ dead: 1, cancelled: 0, unstarted: 1 });
      expect([run.output, (await replay('caught')).output, since()]).toEqual(['part', 'whole', ['getb', 'getc']]);
      expect((await ok('runs/caught/steps')).steps.find(({ name }) => name === 'each').counts.failed).toBeUndefined();
    });

    test('takes back what a handler assigned for the failure', async ({ expect }) => {
      const handler = 'except: {as: error, steps: {note: {assign: {how: bad}}, again: {raise: "${error}"}}}';
      const source = `steps: {a: {assign: {how: good}}, b: ${call('b')}, t: {try: ${call('c')}, ${handler}}, end: {return: "\${how}"}}`;
      const { since, mend } = await fail('assigned', source, ['c']);
      mend();
      expect([(await replay('assigned')).output, since()]).toEqual(['good', ['c']]);
    });

    test('repeats no finished item for a corrected file, and refuses one that renames an effect', async ({
      expect,
    }) => {
      const file = (name, url) =>
        `steps: {each: ${fanOut('[a, b]', `${name}: ${call('first${n}')}, get: ${call(url, 'result: r')}`, 'onError: ignore, result: all')}, end: {return: "\${list.pluck(all, 'body')}"}}`;
      const { since } = await fail('fixed', file('charge', 'old${n}'), ['oldb']);
      expect(await refusal('fixed', { source: fill(file('pay', 'new${n}')), onward: true })).toMatch(
        /^409 .*"each\/charge".*"each\/pay"/,
      );
      const { output } = await replay('fixed', { source: fill(file('charge', 'new${n}')) });
      expect([output, since()]).toEqual([['fixed-olda', 'fixed-newb'], ['newb']]);
    });

    test('keeps a correction and a rewind through later passes', async ({ expect }) => {
      const steps = `get: ${call('get${n}')}, put: ${call('put${n}')}`;
      const source = `steps: {each: ${fanOut('[a, b, c]', steps, 'onError: ignore, result: all, yield: "${n}"')}, end: {return: "\${all}"}}`;
      const { since, mend } = await fail('kept', source, ['puta', 'putb', 'putc']);
      expect((await replay('kept', { items: ['0'], set: { n: 'x' }, rewind: 'get' })).output).toEqual([
        'x',
        null,
        null,
      ]);
      await replay('kept', { items: ['1'], set: { n: 'y' }, itemsOnly: true });
      expect(since()).toEqual(['getx', 'putx', 'puty']);
      mend();
      expect([(await replay('kept')).output, since()]).toEqual([['x', 'y', 'c'], ['putc']]);
    });

    test('that fails on its way goes on from there, and still repeats nothing', async ({ expect }) => {
      const save = fanOut(GOOD, `put: ${call('put${n}')}`, 'key: "${n}", concurrencyLimit: 1');
      const { since, mend } = await fail('twice', `steps: {${fetch()}, save: ${save}, same: ${call('same')}}`, [
        'geta',
        'puta',
      ]);
      mend('geta');
      expect((await replay('twice', { onward: true })).status).toBe('failed');
      mend('puta');
      expect((await replay('twice')).status).toBe('completed');
      expect([since(), await states('twice')]).toEqual([
        ['geta', 'puta', 'puta'],
        [{ completed: 3 }, { completed: 3 }],
      ]);
    });

    test('is not needed where the run failed before any effect read the results', async ({ expect }) => {
      const source = `steps: {${fetch()}, guard: {switch: [{condition: "\${good.length < 3}", raise: few}]}, sum: ${call(`sum${JOINED}`)}}`;
      const { since, mend } = await fail('guard', source, ['getb']);
      mend();
      expect((await plan('guard')).runs[0]).toMatchObject({ later: [], afterwards: ['sum'] });
      expect([(await replay('guard')).status, since()]).toEqual(['completed', ['getb', 'sumabc']]);
    });
  });
});
