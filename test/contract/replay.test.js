// The ledger's items, and the replay of what failed, in each of the three ways to run.
import { afterAll, beforeAll, describe, test } from 'vitest';
import { canRun, MODES, servers } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { get, Site } from '../support/site.js';
import { until } from '../support/until.js';

/** Each call's key at the witness starts with its run's id. */
const call = (key, more) => get(`\${run.id}-${key}`, more);
const fanOut = (count, onError, second = `parse: ${call('parse${n}', 'result: page')}`) =>
  `{parallel: {in: "\${array.range(${count})}", as: n, key: "p\${n}", onError: ${onError}, result: pages, steps: {fetch: ${call('fetch${n}')}, ${second}}}}`;
const DONE = 'done: {return: "${list.pluck(pages, \'body\')}"}';
const crawl = (...args) =>
  `steps: {before: ${call('before')}, each: ${fanOut(...args)}, after: ${call('after')}, ${DONE}}`;

describe.concurrent.each(MODES.filter(canRun))('on %s', (mode) => {
  let site;
  let service;
  beforeAll(async () => {
    site = await Site.create(mode, servers);
    service = await startService(site);
  }, 60_000);
  afterAll(() => site.close());

  const fill = (source) => source.replaceAll('@WITNESS@', site.witness.url);
  const replay = (id, body = {}) => service.ok(`runs/${id}/replay?wait=80`, body);
  const refusal = async (id, body = {}) => {
    const { status, json } = await service.api(`runs/${id}/replay`, { body });
    return `${status} ${json.detail}`;
  };
  const states = async (id) => (await service.ok(`runs/${id}/totals`)).fanOuts.map((one) => one.states);

  /** Runs a workflow while some of its calls fail. `since` gives the calls that were made after it was last asked. */
  async function fail(id, source, broken) {
    for (const key of broken) site.witness.broken.add(`${id}-${key}`);
    const run = await service.ok('runs?wait=80', { id, source: fill(source) });
    const calls = () =>
      site.witness.keys().flatMap((key) => (key.startsWith(`${id}-`) ? key.slice(id.length + 1) : []));
    let seen = calls().length;
    const since = () => {
      const fresh = calls().slice(seen);
      seen += fresh.length;
      return fresh.sort();
    };
    const mend = (...keys) => keys.map((key) => site.witness.broken.delete(`${id}-${key}`));
    return { run, calls, since, mend };
  }

  describe.concurrent('replay', () => {
    const BROKEN = ['parse7', 'parse42', 'parse99'];
    const bodies = (id, count) => Array.from({ length: count }, (_, n) => `${id}-parse${n}`);

    test.for(['continue', 'ignore'])(
      'twice at once under "%s" runs the failed steps once each',
      async (id, { expect }) => {
        // The replay is held at the witness until both have been asked for.
        const held = `parse: {call: http.get, args: {url: "@WITNESS@/\${run.id}-parse\${n}?hold=\${run.id}-\${n == 99 ? 'last' : 'rest'}"}, result: page}`;
        site.witness.open(`${id}-rest`);
        const answerLast = async () =>
          (await until(() => site.witness.held().find(({ key }) => key === `${id}-parse99`))).answer();
        const [{ run, since, mend }] = await Promise.all([fail(id, crawl(100, id, held), BROKEN), answerLast()]);
        const status = id === 'ignore' ? 'completed' : 'failed';
        expect(run.status).toBe(status);
        const dead = (await service.ok(`runs/${id}/items?state=dead`)).data;
        expect(dead.map(({ key, stage, attempts, error }) => [key, stage, attempts, error.status])).toEqual(
          ['p7', 'p42', 'p99'].map((key) => [key, 'parse', 1, 503]),
        );

        mend('parse7', 'parse42');
        await Promise.all([service.sdk.replay(id), service.sdk.replay(id)]);
        await answerLast();
        expect((await service.ok(`runs/${id}?wait=80`)).status).toBe(status);
        expect(since()).toEqual(['parse42', 'parse7', 'parse99']);
        expect(await states(id)).toEqual([{ completed: 99, dead: 1 }]);

        mend('parse99');
        const [mended] = await Promise.all([replay(id), answerLast()]);
        expect(since()).toEqual(id === 'ignore' ? ['parse99'] : ['after', 'parse99']);
        expect(mended).toMatchObject({
          status: 'completed',
          error: null,
          output: bodies(id, 100),
        });
        const events = (await service.ok(`runs/${id}/items/${dead[2].id}/events`)).data;
        expect(events.map(({ path, status }) => `${path} ${status}`)).toEqual([
          'each/fetch completed',
          'each/parse failed',
          'each/parse failed',
          'each/parse completed',
        ]);
        expect(await refusal(id)).toMatch(/^409 .*nothing/);
      },
    );

    test('under "stop" also continues the items that were cancelled or never began', async ({ expect }) => {
      const { run, since, mend, calls } = await fail('stop', crawl(100, 'stop'), BROKEN);
      expect([run.status, calls().includes('fetch99')]).toEqual(['failed', false]);
      const finished = (await service.ok('runs/stop/items?state=completed')).data.map(({ key }) => key.slice(1));
      mend('parse7', 'parse42');
      await Promise.all([service.sdk.replay('stop'), service.sdk.replay('stop')]);
      expect((await service.ok('runs/stop?wait=80')).error.message).toContain('parse99');
      mend('parse99');
      expect((await replay('stop')).output).toEqual(bodies('stop', 100));
      expect(since().filter((key) => finished.includes(key.replace(/\D+/, '')))).toEqual([]);
      expect(['before', 'fetch7', 'parse7', 'after'].map((key) => site.witness.count(`stop-${key}`))).toEqual([
        1, 1, 2, 1,
      ]);
      expect(await states('stop')).toEqual([{ completed: 100 }]);
    });

    test('is refused where a handler with effects has run, unless in place', async ({ expect }) => {
      const handler = `except: {as: error, steps: {undo: ${call('undo')}, again: {raise: "\${error}"}}}`;
      const source = `steps: {guarded: {try: {steps: {each: ${fanOut(100, 'continue')}}}, ${handler}}, ${DONE}}`;
      const { since, mend } = await fail('handled', source, BROKEN);
      mend('parse7', 'parse42');
      expect(await refusal('handled')).toMatch(/^409 .*--from.*--in-place/s);
      expect((await replay('handled', { inPlace: true })).status).toBe('failed');
      expect(since()).toEqual(['parse42', 'parse7', 'parse99', 'undo']);
      expect(await states('handled')).toEqual([{ completed: 99, dead: 1 }]);
    });

    test('takes one item, and restarts it from an earlier step', async ({ expect }) => {
      const { since, mend } = await fail('one', crawl(5, 'continue'), ['parse1', 'parse3']);
      mend('parse1', 'parse3');
      expect(await refusal('one', { items: ['p2'] })).toMatch(/^409 .*"p2"/);
      expect((await replay('one', { items: ['p3'] })).error.message).toContain('p1');
      expect(since()).toEqual(['parse3']);
      expect((await replay('one', { rewind: 'fetch' })).output).toEqual(bodies('one', 5));
      expect(since()).toEqual(['after', 'fetch1', 'parse1']);
    });

    test('goes on with a corrected file that still has the failed position', async ({ expect }) => {
      const { since } = await fail('fixed', crawl(3, 'continue'), ['parse1']);
      const source = (second) => fill(crawl(3, 'continue', second));
      expect(await refusal('fixed', { source: source(`read: ${call('read')}`) })).toMatch(
        /^409 .*each\/parse.*no longer/,
      );
      const { output } = await replay('fixed', { source: source(`parse: ${call('other${n}', 'result: page')}`) });
      expect([output, since()]).toEqual([
        ['fixed-parse0', 'fixed-other1', 'fixed-parse2'],
        ['after', 'other1'],
      ]);
    });

    test('from a step starts a linked run, with the variables of that moment', async ({ expect }) => {
      const source = `steps: {a: ${call('a', 'result: first')}, set: {assign: {n: 1}}, b: {assign: {n: "\${n + 1}"}}, c: {return: ["\${first.body}", "\${n}"]}}`;
      await fail('source', source, []);
      const forked = await replay('source', { from: 'b', id: 'forked' });
      expect(forked).toMatchObject({ id: 'forked', output: ['source-a', 2], origin: { run: 'source', step: 'b' } });
      expect(site.witness.count('forked-a')).toBe(0);
    });

    test('reopens a step in a loop, and items of nested fan-outs', async ({ expect }) => {
      const inner = `{parallel: {in: [0, 1], as: m, onError: continue, result: row, steps: {x: ${call('x${i}${n}${m}', 'result: r')}}}}`;
      const outer = `{parallel: {in: [0, 1], as: n, onError: continue, steps: {inner: ${inner}, y: ${call('y${i}${n}')}}}}`;
      const { since, mend } = await fail(
        'nested',
        `steps: {loop: {for: {in: [0, 1, 2], as: i, steps: {outer: ${outer}, z: ${call('z${i}')}}}}}`,
        ['x110', 'z1'],
      );
      mend('x110');
      expect((await replay('nested')).error.step).toBe('z');
      expect(since()).toEqual(['x110', 'y11', 'z1']);
      mend('z1');
      expect((await replay('nested')).status).toBe('completed');
      expect(since()).toEqual(['x200', 'x201', 'x210', 'x211', 'y20', 'y21', 'z1', 'z2']);
      expect(await states('nested')).toEqual([{ completed: 6 }, { completed: 12 }]);
    });

    test('rewinds only backwards, and not across a fan-out of the run', async ({ expect }) => {
      const { since, mend } = await fail('back', crawl(3, 'continue'), ['fetch0', 'parse1', 'after']);
      mend('fetch0', 'parse1');
      await replay('back', { rewind: 'parse' });
      expect(since()).toEqual(['after', 'fetch0', 'parse0', 'parse1']);
      for (const rewind of ['before', 'done'])
        expect(await refusal('back', { rewind })).toMatch(/^409 Nothing that failed can go back/);
    });

    test('goes on at the entry of an assign that failed', async ({ expect }) => {
      const file = (sum, name) =>
        `steps: {a: {assign: {t: 0}}, e: {parallel: {in: [{n: 1, u: {}}, {n: 10}], as: o, onError: continue, shared: [t], steps: {add: {assign: {t: "\${t + ${sum}}", x: "\${${name}}"}}}}}, z: {return: "\${t}"}}`;
      await fail('sum', file('o.n', 'o.u.name'), []);
      expect(await refusal('sum', { source: file('1', 'o.u') })).toMatch(/^409 .*--rewind e\/add/);
      expect((await replay('sum', { source: file('o.n', 'o.u') })).output).toBe(11);
    });

    test('gives what ignored items make to the item or run that goes on', async ({ expect }) => {
      const inner = `{parallel: {in: [1, 2, 4], as: n, onError: ignore, shared: [sum], result: all, steps: {a: ${call('a${n}', 'result: r')}, add: {assign: {sum: "\${sum + n}"}}}}}`;
      const steps = `init: {assign: {sum: 0}}, inner: ${inner}, b: ${call('b')}, done: {return: "\${[sum, list.pluck(all, 'body')]}"}`;
      for (const [id, source] of [
        ['flat', steps],
        ['deep', `outer: {parallel: {in: [0], as: o, steps: {${steps}}}}`],
      ]) {
        const { mend } = await fail(id, `steps: {${source}}`, ['a1', 'a4', 'b']);
        mend('a1');
        await replay(id);
        mend('a4', 'b');
        expect((await replay(id)).output).toEqual([7, [1, 2, 4].map((n) => `${id}-a${n}`)]);
      }
    });

    test('that is cancelled loses nothing, and does not stand for a different one', async ({ expect }) => {
      const file = (a) =>
        `steps: {t: {try: {parallel: {in: [0, 1, 2], as: n, concurrencyLimit: 1, onError: continue, steps: {a: ${a}}}}, except: {as: e}}}`;
      await fail('undone', file('{raise: down}'), []);
      await service.sdk.replay('undone', { source: file('{call: sys.sleep, args: {seconds: 1h}}'), itemsOnly: true });
      expect(await refusal('undone', { source: file('{assign: {x: 1}}') })).toMatch(/^409 .*has not ended/);
      await until(async () => (await states('undone'))[0].running);
      await service.sdk.cancel('undone');
      await service.sdk.result('undone');
      expect(await states('undone')).toEqual([{ cancelled: 1, dead: 2 }]);
      await service.sdk.replay('undone', { source: file('{call: sys.sleep, args: {seconds: 1h}}'), onward: true });
      await until(async () => (await states('undone'))[0].running);
      await service.sdk.cancel('undone');
      expect((await service.ok('runs/undone?wait=80')).status).toBe('cancelled');
      expect(await states('undone')).toEqual([{ cancelled: 1, dead: 2 }]);
      expect((await replay('undone', { source: file('{assign: {x: 1}}') })).status).toBe('completed');
      expect(await states('undone')).toEqual([{ completed: 3 }]);
    });

    test("takes a corrected fan-out's limit, and refuses what it cannot honour", async ({ expect }) => {
      const file = (more, a) =>
        fill(`steps: {e: {parallel: {in: [0, 1, 2], as: n, onError: continue, ${more}steps: {a: ${a}}}}}`);
      await fail('slower', file('', '{raise: down}'), []);
      expect(await refusal('slower', { source: file('result: all, ', call('a')) })).toMatch(/^409 .*"result"/);
      await service.sdk.replay('slower', { source: file('concurrencyLimit: 1, ', '{call: human.approve}') });
      await until(async () => (await service.sdk.get('slower')).status === 'waiting');
      expect(await states('slower')).toEqual([{ running: 1, dead: 2 }]);
    });

    test('from a step follows jumps, and takes no id of another run', async ({ expect }) => {
      await fail(
        'jumps',
        'steps: {a: {assign: {n: 0}, next: c}, b: {return: "${n}"}, c: {assign: {n: 5}, next: b}}',
        [],
      );
      expect((await replay('jumps', { from: 'b' })).output).toBe(5);
      expect(await refusal('jumps', { from: 'b', id: 'jumps' })).toMatch(/^409 There is another run/);
    });

    test('is not called for by items that a retry of their fan-out has superseded', async ({ expect }) => {
      await fail(
        'again',
        `steps: {e: {retry: {attempts: 2, delay: 0}, parallel: {in: [0], as: n, steps: {a: ${get('again?fails=1')}}}}}`,
        [],
      );
      expect(await service.ok('runs/again/totals')).toMatchObject({
        fanOuts: [{ states: { completed: 1, cancelled: 1 } }],
        causes: [],
      });
    });

    test('takes many runs, with an outcome for each, and obeys "replay: never"', async ({ expect }) => {
      const { mend } = await fail('many', `steps: {a: ${call('a')}}`, ['a']);
      await fail('never', `replay: never\nsteps: {a: ${call('a')}}`, ['a']);
      mend('a');
      const { data } = await service.ok('replays', { runs: ['never', 'absent', 'many'] });
      expect(data.map(({ error }) => error)).toEqual([
        expect.stringContaining('replay: never'),
        'There is no run "absent".',
        null,
      ]);
      expect((await service.ok('runs/many?wait=80')).status).toBe('completed');
    });
  });

  describe.concurrent('the ledger', () => {
    test('adds up stages, handoffs and causes, and finds a key across runs', async ({ expect }) => {
      await fail('sums', crawl(30, 'continue').replace('"p${n}"', '"sum${n}"'), ['fetch1', 'parse2', 'parse3']);
      const { fanOuts, causes } = await service.ok('runs/sums/totals');
      expect(fanOuts).toEqual([
        {
          path: 'each',
          total: 30,
          states: { completed: 27, dead: 3 },
          stages: [
            { stage: 'fetch', reached: 30, left: 29, states: { dead: 1 } },
            { stage: 'parse', reached: 29, left: 27, states: { completed: 27, dead: 2 } },
          ],
          handoffs: [{ from: 'fetch', to: 'parse', left: 29, reached: 29 }],
        },
      ]);
      expect(causes.map(({ stage, count }) => [stage, count])).toEqual([
        ['parse', 2],
        ['fetch', 1],
      ]);
      const attention = (await service.ok('attention?run=sums&limit=1')).data;
      expect(attention.map(({ kind, count, total }) => [kind, count, total])).toEqual([
        ['dead_item', 2, 3],
        ['failed_run', 1, 1],
      ]);
      expect((await service.ok('items?key=sum2')).data).toMatchObject([{ run: 'sums', state: 'dead' }]);

      const first = await service.ok('runs/sums/items?limit=29');
      const rest = await service.ok(`runs/sums/items?limit=29&cursor=${first.next}`);
      expect([first.data.length, rest.data.map(({ key }) => key), rest.next]).toEqual([29, ['sum29'], null]);
    });

    test('gives up, cancels and retries items, reports on each, and records who did it', async ({ expect }) => {
      const slow = `parse: ${get('${run.id}-parse${n}?hold=${n < 2 ? run.id : "open"}', 'result: page').replace(/url: "(.*)"\}, r/, "url: '$1'}, r")}`;
      site.witness.open('open');
      await service.ok('runs', { id: 'bulk', source: fill(crawl(3, 'continue', slow)) });
      await until(
        async () =>
          site.witness.count('bulk-parse0') + site.witness.count('bulk-parse1') === 2 &&
          (await states('bulk'))[0].completed,
      );
      const recover = async (body) =>
        (await service.ok('runs/bulk/items/recover', body)).items.map(({ key, error }) => [key, error]);
      expect(await recover({ action: 'dead-letter', items: ['p0', 'p2', 'p9'], reason: 'stuck' })).toEqual([
        ['p0', null],
        ['p2', 'it is already completed'],
        ['p9', 'there is no such item'],
      ]);
      expect(await recover({ action: 'cancel', items: ['p1'] })).toEqual([['p1', null]]);
      expect((await service.ok('runs/bulk?wait=80')).status).toBe('failed');
      expect(await states('bulk')).toEqual([{ completed: 1, dead: 1, cancelled: 1 }]);

      site.witness.open('bulk');
      expect(await recover({ action: 'retry', state: 'dead' })).toEqual([]);
      expect(await recover({ action: 'retry', items: ['p0'] })).toEqual([['p0', null]]);
      expect((await service.ok('runs/bulk?wait=80')).status).toBe('completed');
      expect(site.witness.count('bulk-parse1')).toBe(1);
      const { decisions } = await service.ok('runs/bulk/steps');
      expect(decisions.map(({ by, action }) => `${by} ${action}`)).toEqual([
        'admin replay',
        'admin cancel items',
        'admin dead-letter items',
      ]);
    });
  });

  describe.concurrent('waiting', () => {
    const start = (id, source) => service.ok('runs', { id, source: fill(source) });
    const reason = (id, kind) =>
      until(
        async () => (await service.ok(`runs/${id}/why`)).reasons.find((one) => one.kind === kind),
        `${id} waits for ${kind}`,
      );

    test('keeps early signals in order, and counts a repeated one once', async ({ expect }) => {
      const wait = (result) => `{call: signal.wait, args: {name: paid}, result: ${result}}`;
      await start(
        'early',
        `steps: {slow: ${get('early?hold=early')}, a: ${wait('a')}, b: ${wait('b')}, c: ${wait('c')}, done: {return: "\${[a, b, c]}"}}`,
      );
      await service.sdk.signal('early', 'other', 0, { idempotencyKey: 'pay 1' });
      for (const n of [1, 1, 2]) await service.sdk.signal('early', 'paid', n, { idempotencyKey: `pay ${n}` });
      site.witness.open('early');
      expect(await reason('early', 'signal')).toMatchObject({ step: 'c', subject: 'paid' });
      expect((await service.sdk.get('early')).status).toBe('waiting');
      await service.sdk.signal('early', 'paid', { z: 3 });
      expect(await service.sdk.result('early')).toEqual([1, 2, { z: 3 }]);
    });

    test('gives an approval, and raises a rejection and a timeout', async ({ expect }) => {
      const ask = (name, more = '') =>
        `${name}: {try: {call: human.approve, args: {message: Ship?${more}}, result: ${name}}, except: {as: ${name}}}`;
      await start(
        'asks',
        `steps: {${ask('a')}, ${ask('b')}, ${ask('c', ', timeout: 50ms')}, done: {return: "\${[a, b.code, b.feedback, c.code]}"}}`,
      );
      expect((await reason('asks', 'approval')).message).toContain('"Ship?"');
      await service.ok('runs/asks/approve', { feedback: 'go' });
      await until(
        async () => (await service.api('runs/asks/reject', { body: { feedback: 'no', step: 'b' } })).status === 200,
      );
      expect(await service.sdk.result('asks')).toEqual([
        { approved: true, by: 'admin', feedback: 'go' },
        'rejected',
        'no',
        'timeout',
      ]);
      expect((await service.api('runs/asks/approve', { body: {} })).status).toBe(409);
    });

    test("leaves a wait for a person out of the run's timeout", async ({ expect }) => {
      const { createdAt } = await start(
        'clock',
        'timeout-minutes: 0.1\nsteps: {a: {call: human.approve}, b: {return: 1}}',
      );
      await reason('clock', 'approval');
      await until(() => Date.now() > Date.parse(createdAt) + 7000);
      await service.ok('runs/clock/approve', {});
      expect(await service.sdk.result('clock')).toBe(1);
    });

    test('says why: a timer, a back-off, whose slot, and a missing label', async ({ expect }) => {
      const sleeper = 'name: single\nconcurrency: {limit: 1}\nsteps: {a: {call: sys.sleep, args: {seconds: 1h}}}';
      await start('holder', sleeper);
      await start('next', sleeper);
      await start('backing', `steps: {a: ${get('backing?status=503', 'retry: {attempts: 2, delay: 1h}')}}`);
      await start('unlabelled', 'runs-on: gpu\nsteps: {a: {run: "true"}}');
      expect(Date.parse((await reason('holder', 'timer')).until)).toBeGreaterThan(Date.now() + 3_000_000);
      expect((await reason('next', 'slot')).message).toContain('run holder');
      expect((await reason('backing', 'back_off')).step).toBe('a');
      await start(
        'block',
        'timeout-minutes: 10\nsteps: {a: {try: {steps: {b: {raise: no}}}, retry: {attempts: 2, delay: 1h, maxDelay: 1h}}}',
      );
      expect(Date.parse((await reason('block', 'back_off')).until)).toBeGreaterThan(Date.now() + 1_000_000);
      expect((await reason('unlabelled', 'no_worker')).message).toContain('--label gpu');
    });

    test.skipIf(mode === 'embedded')('waits for a worker that has the action, and says so', async ({ expect }) => {
      await start('lacking', 'steps: {a: {call: later.one, result: r}, b: {return: "${r}"}}');
      expect((await reason('lacking', 'no_action')).message).toContain('later.one');
      site.write({ 'actions/later.mjs': 'export const one = () => 1;' });
      expect(await service.sdk.result('lacking')).toBe(1);
    });
  });
});
