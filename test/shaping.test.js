// Filters, debounces and batches, and signals that start their runs. A wait of an hour is ended by moving its due time.
import { createHmac } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe } from 'vitest';
import { servers, test } from './support/fixtures.js';
import { startService } from './support/service.js';
import { Site } from './support/site.js';
import { until } from './support/until.js';

const SECRET = 'a made-up secret';
const ECHO = 'steps: {a: {return: {trigger: "${trigger}", args: "${args}"}}}';
const on = (trigger, rest = ECHO) => `triggers: [${trigger}]\n${rest}`;
const tagged = (tag) => `steps: {a: {return: [${tag}, "\${trigger.count}"]}}`;
const TAKE = 'take: {call: signal.wait, args: {name: add}, result: item}';
const HOLD = 'hold: {call: signal.wait, args: {name: go}}';
const CART = `args: {user: {type: integer, default: 0}}\nsteps: {${TAKE}, end: {return: "\${[args.user, item]}"}}`;
const HELD = `args: {user: {type: integer, default: 0}}
steps: {${HOLD}, ${TAKE}, end: {return: "\${[args.user, item]}"}}`;
const RETIRING = `triggers:
  - {webhook: {secret: HOOK}, when: {do: signal}, signal: {run: "\${body.run}", name: add}}
  - {webhook: {secret: HOOK}, when: {do: either}, signal: {run: "\${body.run}", name: add, start: true}}
  - {webhook: {secret: HOOK}}\n${CART}`;
const FATES = ['edited', 'changed', 'broken', 'removed', 'retired'];

const WORKFLOWS = {
  filtered: on(
    '{event: order, when: {kind: [a, b], "data.to[0]": 1}}, {event: order, when: "${trigger.data.cart.sum > 100}"}',
  ),
  bystander: on('{event: order}'),
  debounced: on('{event: saved, debounce: {key: "p${trigger.data.page}", for: 1h}}', `args: {v: {}}\n${ECHO}`),
  steady: on('{event: steady, debounce: {for: 1h, max: 2h}}'),
  batched: on(
    '{event: hit, batch: {key: "${trigger.data.k}", size: 3, within: 1h}, input_map: {site: "${trigger.key}"}}',
    `args: {site: {}, events: {type: array}}\n${ECHO}`,
  ),
  bulky: on('{event: bulky, batch: {within: 1h}}', 'args: {events: {}}\nsteps: {a: {return: "${trigger.count}"}}'),
  nested: on(
    '{event: nested, batch: {size: 2, within: 1h}}',
    'args: {events: {}}\nsteps: {a: {return: "${trigger.count}"}}',
  ),
  guarded: on(
    '{event: guarded, debounce: {for: 1h}}',
    'steps: {ask: {call: human.approve, args: {message: ok, allowSelf: false}}}',
  ),
  looping: on('{event: loop, batch: {size: 1, within: 1h}}', 'steps: {a: {call: event.emit, args: {name: loop}}}'),
  pushed: on(
    `{webhook: {secret: HOOK}, when: "\${body.n > 0}", debounce: {key: "\${headers['x-shop']}", for: 1h}, input_map: {sig: "\${headers.x-hub-signature-256}"}}`,
    `args: {n: {type: integer}, sig: {}}\n${ECHO}`,
  ),
  mailed: on('{webhook: {secret: HOOK, batch: {size: 5, within: 1h}}}'),
  ...Object.fromEntries(FATES.map((name) => [name, on('{event: fate, debounce: {for: 1h}}', tagged('old'))])),
  cart: CART,
  held: HELD,
  deaf: 'steps: {a: {return: 1}}',
  cooled: `limits: [{type: cooldown, after: 1h}]\n${HELD}`,
  retiring: RETIRING,
  failing: `steps: {${HOLD}, ${TAKE}, end: {raise: "\${item}"}}`,
  tidy: `steps: {all: {try: {steps: {${TAKE}, idle: {call: signal.wait, args: {name: never}}}}, finally: {steps: {${HOLD}}}}}`,
  down: `steps: {${HOLD}, end: {raise: down}}`,
  typed: on('{event: typed, debounce: {for: 1h}}', 'args: {n: {type: integer}}\nsteps: {a: {return: "${args.n}"}}'),
};

describe.runIf(servers).concurrent('shaped triggers', () => {
  let site;
  let service;
  const write = (workflows) =>
    site.write(Object.fromEntries(Object.entries(workflows).map(([name, text]) => [`workflows/${name}.yaml`, text])));

  beforeAll(async () => {
    site = await Site.create('postgres', servers);
    write(WORKFLOWS).write({ 'stepwell.yaml': 'limits: {valueBytes: 100000, runDepth: 3}' });
    service = await startService(site, [], { env: { HOOK: SECRET } });
  });
  afterAll(() => site.close());

  const emit = async (name, ...all) => {
    for (const data of all) await service.ok('events', { name, data });
  };
  const waiting = async (workflow) =>
    (await service.ok(`triggers?workflow=${workflow}`)).data.reduce((sum, one) => sum + (one.waiting ?? 0), 0);
  const gathered = (workflow, count) =>
    until(async () => (await waiting(workflow)) === count, `${workflow} has ${count}`);
  const hurry = (workflow) => site.sql('update stepwell.gatherings set due_at = now() where workflow = $1', [workflow]);
  /** The workflow's runs, oldest first, once so many have ended. */
  const ended = (workflow, count) =>
    until(async () => {
      const runs = await site.sql(
        'select id, status, output, error from stepwell.runs where workflow = $1 and finished_at is not null order by key',
        [workflow],
      );
      return runs.length >= count && runs;
    }, `${count} runs of ${workflow} have ended`);
  const hook = (workflow, id, event, more) => {
    const body = JSON.stringify(event);
    const signature = `sha256=${createHmac('sha256', SECRET).update(body).digest('hex')}`;
    const headers = { 'x-hub-signature-256': signature, 'x-github-delivery': id, ...more };
    return service.api(`/hooks/${workflow}`, { as: null, body, headers });
  };
  const signal = (workflow, run, data, { key, as, ...body } = {}) =>
    service.api(`workflows/${workflow}/runs/${run}/signals/add`, {
      as,
      body: { data, ...body },
      headers: key && { 'idempotency-key': key },
    });
  const release = (run) =>
    until(async () => (await service.api(`runs/${run}/signals/go`, { body: '1' })).status === 200);
  const tokenOf = async (name) => (await service.ok('tokens', { name, role: 'run' })).token;

  test('"when" filters, and an event that it cannot judge gets a rejected run', async ({ expect }) => {
    await emit(
      'order',
      { kind: 'a', to: [2], cart: { sum: 1 } },
      { kind: 'c' },
      { kind: 'b', to: [1] },
      { cart: { sum: 101 } },
    );
    await ended('bystander', 4);
    const runs = await ended('filtered', 3);
    expect(runs).toMatchObject([
      { status: 'rejected', error: { message: expect.stringContaining('"when" cannot be computed') } },
      { output: { trigger: { data: { kind: 'b' } } } },
      { output: { trigger: { data: { cart: { sum: 101 } } } } },
    ]);
    await service.ok(`runs/${runs[0].id}/replay`, {});
    expect((await service.sdk.result(runs[0].id)).trigger.data).toEqual({ kind: 'c' });
  });

  test('a debounce runs once for each key, with the last event', async ({ expect }) => {
    await emit('saved', { v: 0 }, { page: 1, v: 1 }, { page: 2, v: 2 }, { page: 1, v: 3 });
    await gathered('debounced', 3);
    await hurry('debounced');
    const [keyless, ...runs] = await ended('debounced', 3);
    expect(keyless.error.message).toContain('"key" cannot be computed');
    expect(runs.map(({ output }) => output)).toEqual([
      { trigger: { kind: 'event', name: 'saved', key: 'p1', count: 2, data: { page: 1, v: 3 } }, args: { v: 3 } },
      { trigger: { kind: 'event', name: 'saved', key: 'p2', count: 1, data: { page: 2, v: 2 } }, args: { v: 2 } },
    ]);
    expect(await waiting('debounced')).toBe(0);
  });

  test('each event puts a debounce off, until "max"', async ({ expect }) => {
    const age = (interval) =>
      site.sql(
        `update stepwell.gatherings set first_at = first_at - $1::interval where workflow = 'steady'
        returning due_at - first_at > '100 min' as is_put_off`,
        [interval],
      );
    await emit('steady', 1);
    await gathered('steady', 1);
    await age('50 min');
    await site.sql(`update stepwell.gatherings set due_at = first_at + '1h' where workflow = 'steady'`);
    await emit('steady', 2);
    await gathered('steady', 2);
    expect(await age('0')).toEqual([{ is_put_off: true }]);
    await age('70 min');
    await emit('steady', 3);
    expect(await ended('steady', 1)).toMatchObject([{ output: { trigger: { key: null, count: 3, data: 3 } } }]);
  });

  test('a batch goes when it is full or due, with its events in order', async ({ expect }) => {
    const hits = [...'aabaaaaa'].map((k, n) => ({ k, n }));
    await emit('hit', ...hits);
    await ended('batched', 2);
    await gathered('batched', 2);
    await hurry('batched');
    const runs = await ended('batched', 4);
    expect(runs.map(({ output }) => output.args.events.map(({ n }) => n))).toEqual([[0, 1, 3], [4, 5, 6], [2], [7]]);
    expect(runs[2].output).toEqual({
      trigger: { kind: 'event', name: 'hit', key: 'b', count: 1, events: [hits[2]] },
      args: { site: 'b', events: [hits[2]] },
    });
  });

  test('a batch goes early rather than outgrow an input, and no event spoils it for the others', async ({ expect }) => {
    await emit('bulky', ...Array(5).fill('x'.repeat(40_000)));
    expect(await ended('bulky', 2)).toMatchObject([{ output: 2 }, { output: 2 }]);
    await gathered('bulky', 1);
    await emit('nested', 1, JSON.parse('['.repeat(198) + ']'.repeat(198)), 2);
    expect(await ended('nested', 2)).toMatchObject([{ status: 'rejected' }, { output: 2 }]);
  });

  test('a run follows from all of its events', async ({ expect }) => {
    const [first, last] = [await tokenOf('first'), await tokenOf('last')];
    for (const as of [first, last]) await service.api('events', { as, body: { name: 'guarded' } });
    await gathered('guarded', 2);
    await hurry('guarded');
    const { id } = await until(async () => (await service.ok('runs?workflow=guarded&status=waiting')).data[0]);
    for (const as of [first, last])
      expect((await service.api(`runs/${id}/approve`, { as, body: {} })).status).toBe(403);
    await service.ok(`runs/${id}/approve`, {});

    await emit('loop', null);
    expect((await ended('looping', 5)).at(-1).error.message).toContain('limits.runDepth');
  });

  test('deliveries are gathered once each, without their headers', async ({ expect }) => {
    const push = async (id, n, headers = { 'x-shop': 's' }) => (await hook('pushed', id, { n }, headers)).status;
    const statuses = [await push('a', 1), await push('b', 2), await push('a', 1), await push('c', 0)];
    expect(statuses).toEqual([202, 202, 200, 200]);
    expect([await push('d', 1.5), await push('f', 3, {})]).toEqual([400, 400]);
    await hurry('pushed');
    expect((await ended('pushed', 1))[0].output).toEqual({
      trigger: { kind: 'webhook', key: 's', count: 2 },
      args: { n: 2 },
    });

    const numbers = Array.from({ length: 20 }, (_, n) => n);
    await Promise.all([...numbers, ...numbers].map((n) => hook('mailed', `m${n}`, { n })));
    const batches = (await ended('mailed', 4)).map(({ output }) => output.trigger.events.map(({ n }) => n));
    expect(batches.map(({ length }) => length)).toEqual([5, 5, 5, 5]);
    expect(batches.flat().sort((a, b) => a - b)).toEqual(numbers);
    expect(await waiting('mailed')).toBe(0);
  });

  test("gathered events outlast whatever happens to their workflow's file", async ({ expect }) => {
    await emit('fate', 1, 2);
    for (const name of FATES) await gathered(name, 2);
    fs.rmSync(path.join(site.dir, 'workflows/removed.yaml'));
    write({
      broken: 'steps: [',
      changed: on('{event: fate}', tagged('new')),
      retired: `deprecated: true\n${WORKFLOWS.retired}`,
      edited: on('{event: fate, debounce: {for: 2h}}', tagged('new')),
    });
    await until(async () => (await service.ok('workflows/edited')).source.includes('new'));
    await until(async () => (await service.ok('triggers?workflow=retired')).data[0].isActive === false);
    for (const name of FATES) expect(await waiting(name), name).toBe(2);
    await Promise.all(FATES.map(hurry));
    const runs = (await Promise.all(FATES.map((name) => ended(name, 1)))).flat();
    expect(runs.map(({ output, error }) => output ?? error.message)).toEqual([
      ['new', 2],
      ['old', 2],
      ['old', 2],
      'removed is no longer published',
      'retired is deprecated, so no trigger starts it',
    ]);
    await service.ok(`runs/${runs[3].id}/replay`, {});
    expect(await service.sdk.result(runs[3].id)).toEqual(['old', 2]);
  });

  test('a signal starts the next run of its line, once for each key', async ({ expect }) => {
    const first = await signal('cart', 'c', 'tea', { key: 'k', inputs: { user: 7 } });
    expect([first.status, await service.sdk.result('c')]).toEqual([201, [7, 'tea']]);
    expect((await signal('cart', 'c', 'jam')).json.id).toBe('c~2');
    expect(await service.sdk.result('c~2')).toEqual([0, 'jam']);
    expect(await signal('cart', 'c', 'tea', { key: 'k' })).toMatchObject({ status: 200, json: { id: 'c' } });
    expect((await signal('cart', 'c', 'other', { key: 'k' })).json.code).toBe('idempotency_conflict');
    expect((await signal('cart', 'c~2', 'oil')).json.id).toBe('c~3');
    expect(await site.sql(`select actor, action from stepwell.audit where subject = 'c' order by id`)).toEqual([
      { actor: 'admin', action: 'start' },
      { actor: 'admin', action: 'signal' },
    ]);

    expect((await signal('cart', 'wrong', 1, { inputs: { user: 'x' } })).status).toBe(400);
    expect((await service.api('runs/wrong')).status).toBe(404);
    const as = await tokenOf('carts');
    await site.sql(`update stepwell.tokens set workflows = '{cart}' where name = 'carts'`);
    await service.sdk.start('held', {}, { id: 'theirs' });
    expect((await signal('cart', 'theirs', 1, { as })).json.code).toBe('idempotency_conflict');
    expect((await signal('held', 'theirs', 1, { as })).status).toBe(403);
    expect((await service.ok('runs/theirs/steps')).decisions).toEqual([]);
  });

  test('callers at once make one run, and the signals that it leaves start the next ones in order', async ({
    expect,
  }) => {
    const answers = await Promise.all([1, 2, 3, 4].map(() => signal('held', 'h', 'a', { key: 'same' })));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 201]);
    for (const [user, item] of [...'bc'].entries())
      await signal('held', 'h', item, { inputs: { user: user + 1 }, attributes: { item } });
    const outputs = [];
    for (const id of ['h', 'h~2', 'h~3']) outputs.push(await release(id).then(() => service.sdk.result(id)));
    expect(outputs).toEqual([
      [0, 'a'],
      [1, 'b'],
      [2, 'c'],
    ]);

    expect((await service.ok('runs/h~3')).attributes).toEqual({ item: 'c' });
    expect((await signal('held', 'labelled', 1, { attributes: { a: {} } })).status).toBe(400);

    await Promise.all([1, 2, 3].map((n) => signal('deaf', 'd', n)));
    await ended('deaf', 3);
    expect(await site.sql(`select from stepwell.run_lines where line = 'd'`)).toHaveLength(3);
    expect(await site.sql(`select from stepwell.run_lines where line = 'd' and due_at is not null`)).toEqual([]);
  });

  test('a cancelled run keeps its signals, and after a replay hands the rest to the run that waits', async ({
    expect,
  }) => {
    for (const item of 'ab') await signal('held', 'f', item);
    await until(async () => (await service.ok('runs/f')).status === 'waiting');
    await service.ok('runs/f/cancel', {});
    expect((await service.ok('runs/f/steps')).unreadSignals).toEqual([{ name: 'add', count: 2 }]);
    await service.ok('workflows/held/runs/f/signals/go', { data: 1 });
    await service.ok('runs/f/replay', {});
    await release('f');
    expect([await service.sdk.result('f'), await service.sdk.result('f~2')]).toEqual([
      [0, 'a'],
      [0, 'b'],
    ]);
  });

  test('a run that fails hands its signals on, to a rejected run once its workflow is deprecated', async ({
    expect,
  }) => {
    await signal('failing', 'x', 'a');
    // One that nothing reads is older than those to hand on.
    await service.ok('runs/x/signals/note', {});
    for (const item of 'bc') await signal('failing', 'x', item);
    await release('x');
    await until(async () => (await service.api('runs/x~2')).status === 200);
    write({ failing: `deprecated: true\n${WORKFLOWS.failing}` });
    await until(async () => (await service.ok('workflows/failing')).source.includes('deprecated'));
    await release('x~2');
    expect((await ended('failing', 3)).map(({ status, error }) => [status, error.message])).toEqual([
      ['failed', 'a'],
      ['failed', 'b'],
      ['rejected', 'failing is deprecated, so no trigger starts it'],
    ]);
    expect((await service.ok('runs/x~3/steps')).unreadSignals).toEqual([{ name: 'add', count: 1 }]);
  });

  test('a run that fails before its first signal keeps them all', async ({ expect }) => {
    for (const item of 'ab') await signal('down', 'o', item);
    await release('o');
    await ended('down', 1);
    expect(await site.sql(`select due_at from stepwell.run_lines where line = 'o'`)).toEqual([{ due_at: null }]);
    expect((await service.ok('runs/o/steps')).unreadSignals).toEqual([{ name: 'add', count: 2 }]);
  });

  test('a signal for a run that is being cancelled starts the next one', async ({ expect }) => {
    await signal('tidy', 't', 'a');
    await until(async () => (await service.ok('runs/t')).status === 'waiting');
    await service.ok('runs/t/cancel', {});
    expect(await signal('tidy', 't', 'b')).toMatchObject({ status: 201, json: { id: 't~2' } });
    expect((await service.ok('runs/t')).finishedAt).toBeNull();
  });

  test('an event with wrong inputs does not replace a sound one', async ({ expect }) => {
    await emit('typed', { n: 1 }, { n: 'one' });
    await ended('typed', 1);
    await hurry('typed');
    expect(await ended('typed', 2)).toMatchObject([{ status: 'rejected' }, { output: 1 }]);
  });

  test('a rate limit refuses a new signal, and only puts off those that were accepted', async ({ expect }) => {
    for (const item of 'ab') await signal('cooled', 'r', item);
    await release('r');
    await until(async () => (await site.sql(`select from stepwell.run_lines where due_at > now() + '50 min'`)).length);
    for (const id of ['r', 'r2']) expect((await signal('cooled', id, 'c')).json.code).toBe('rate_limited');
    expect(await site.sql(`select id from stepwell.runs where workflow = 'cooled'`)).toEqual([{ id: 'r' }]);
    await site.sql(`delete from stepwell.rate_limits; update stepwell.run_lines set due_at = now() where line = 'r'`);
    await release('r~2');
    expect(await service.sdk.result('r~2')).toEqual([0, 'b']);
  });

  test("a deprecated workflow's webhooks still signal its runs, and start none", async ({ expect }) => {
    const event = { do: 'either', run: 'w', user: 3 };
    expect(await hook('retiring', '1', event)).toMatchObject({ status: 201, json: { id: 'w' } });
    expect(await service.sdk.result('w')).toEqual([3, event]);
    expect(await hook('retiring', '1', event)).toMatchObject({ status: 200, json: { id: 'w' } });

    for (const id of ['signal', 'either']) await service.sdk.start('retiring', {}, { id });
    write({ retiring: `deprecated: true\n${RETIRING}` });
    await until(async () => (await service.ok('workflows/retiring')).source.includes('deprecated'));
    for (const run of ['signal', 'either']) {
      expect((await hook('retiring', run, { do: run, run })).json).toEqual({ id: run });
      expect(await service.sdk.result(run)).toEqual([0, { do: run, run }]);
    }
    for (const starting of [event, {}])
      expect((await hook('retiring', '2', starting)).json).toMatchObject({
        code: 'not_callable',
        detail: 'retiring is deprecated, so no trigger starts it.',
      });
  });
});

describe.concurrent('what waits for a run', () => {
  test('outlasts a pruning and a move to another database', async ({ open, expect }) => {
    const files = (size) => ({
      'workflows/cart.yaml': CART,
      'workflows/read.yaml': on(
        `{event: file, batch: {size: ${size}, within: 1h}}`,
        'steps: {a: {call: file.text, args: {file: "${trigger.events[0]}"}, result: text}, b: {return: "${text}"}}',
      ),
      'a.txt': 'kept',
      'workflows/make.yaml': `steps:
  a: {call: file.read, args: {path: a.txt}, result: file}
  b: {call: event.emit, args: {name: file, data: "\${file}"}}`,
    });
    const site = (await open('embedded')).write(files(3));
    const first = await startService(site);
    await first.sdk.start('make', {}, { id: 'made' });
    await first.sdk.result('made');
    await until(async () => (await first.ok('triggers')).data[0].waiting === 1);
    await first.ok('prune', { olderThan: '0s', confirm: true });
    expect((await first.ok('runs')).data).toEqual([]);
    const { stderr } = await site.cli('signal', 'c', 'add', '"tea"', '--start', 'cart', '--input', 'user=7');
    expect(stderr).toContain('stored for run c.');
    await site.cli('export', 'all.ndjson');

    const other = (await open(servers ? 'postgres' : 'embedded')).write(files(2));
    expect((await other.cli('import', path.join(site.dir, 'all.ndjson'))).exitCode).toBe(0);
    const second = await startService(other);
    await second.sdk.emit('file', null);
    const { id } = await until(async () => (await second.ok('runs?workflow=read')).data[0]);
    expect([await second.sdk.result(id), await second.sdk.result('c')]).toEqual(['kept', [7, 'tea']]);
  });

  test.runIf(servers)('is neither lost nor doubled by schedulers that race and die', async ({ open, expect }) => {
    const site = (await open('redis')).write({
      'workflows/cart.yaml': CART,
      'workflows/all.yaml': on(
        '{event: n, batch: {key: "${trigger.data % 3}", size: 4, within: 20ms}}',
        'steps: {a: {return: "${trigger.events}"}}',
      ),
    });
    const [service, doomed] = await Promise.all([startService(site), site.serve(['scheduler'])]);
    const numbers = Array.from({ length: 36 }, (_, n) => n);
    await Promise.all(
      [0, 1, 2].map(async (lane) => {
        for (const data of numbers.filter((n) => n % 3 === lane)) {
          await service.ok('events', { name: 'n', data });
          await service.ok('workflows/cart/runs/c/signals/add', { data });
          if (data === 24) await doomed.crash();
        }
      }),
    );
    for (const [workflow, read] of [
      ['all', (output) => output],
      ['cart', ([, item]) => item],
    ]) {
      const seen = await until(async () => {
        const runs = await site.sql('select output from stepwell.runs where workflow = $1 order by key', [workflow]);
        const all = runs.every(({ output }) => output) ? runs.flatMap(({ output }) => read(output)) : [];
        return all.length >= numbers.length && all;
      });
      // The sort is stable, so this checks the order within each lane too.
      const byLane = (a, b) => (a % 3) - (b % 3);
      expect(seen.toSorted(byLane), workflow).toEqual(numbers.toSorted(byLane));
    }
  });
});
