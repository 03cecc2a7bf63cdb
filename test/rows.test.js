// Rows, batches and tolerance on a real engine. The machine's own tests have the finer points.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, describe } from 'vitest';
import { canRun, servers, test } from './support/fixtures.js';
import { startService } from './support/service.js';
import { ROOT, Site } from './support/site.js';
import { until } from './support/until.js';

const range = (count) => Array.from({ length: count }, (_, at) => at);

const ACTIONS = `
import fs from 'node:fs';
const isBad = (run, n) => fs.existsSync(\`\${process.env.DIR}/bad-\${run.id}-\${n}\`);
export function* count({ to, pad = 0, modulo = to }) {
  for (let n = 0; n < to; n += 1) yield { id: n % modulo, text: 'é'.repeat(pad) };
}
export function* pictures() {
  yield { picture: Buffer.from('a picture') };
}
export async function list({ rows }, context) {
  const all = [];
  for await (const row of context.rows(rows)) all.push(row);
  return all;
}
export function save({ many }, { run }) {
  if (many.some((n) => isBad(run, n))) throw new Error('it is refused');
  fs.appendFileSync(\`\${process.env.DIR}/saved-\${run.id}\`, many.map((n) => \`\${n}\\n\`).join(''));
  return many.map((n) => n * 10);
}`;

const make = (args, result = 'all') => ({ call: 't.count', args, result });
const save = (of = '${row.id}') => ({
  call: 't.save',
  args: { many: '${many}' },
  result: 'got',
  batch: { of, as: 'many', size: 8, split: true, index: 'i', take: '${got[i]}' },
});
const over = (rows, steps, more) => ({ parallel: { in: `\${${rows}}`, as: 'row', steps, ...more } });
const ending = (rows) => ({
  list: { call: 't.list', args: { rows: `\${${rows}}` }, result: 'list' },
  done: { return: '${list}' },
});

describe.skipIf(!canRun('redis')).concurrent('on a service with a limit of 50 items for lists', () => {
  let site;
  let service;
  beforeAll(async () => {
    site = await Site.create('redis', servers);
    site.write({ 'actions/t.mjs': ACTIONS, 'stepwell.yaml': 'limits: {fanOutItems: 50}' }).env.DIR = site.dir;
    service = await startService(site);
  });
  afterAll(() => site.close());

  const run = (id, steps, wait = 80) => service.ok(`runs?wait=${wait}`, { id, source: JSON.stringify({ steps }) });
  const replay = (id, body) => service.ok(`runs/${id}/replay?wait=80`, body);
  const bad = (id, n) => path.join(site.dir, `bad-${id}-${n}`);
  const spoil = (id, ...numbers) => numbers.map((n) => fs.writeFileSync(bad(id, n), ''));
  const mend = (id, ...numbers) => numbers.map((n) => fs.rmSync(bad(id, n)));
  const saved = (id) =>
    fs
      .readFileSync(path.join(site.dir, `saved-${id}`), 'utf8')
      .trim()
      .split('\n')
      .map(Number)
      .sort((a, b) => a - b);
  const states = async (id) => (await service.ok(`runs/${id}/totals`)).fanOuts[0].states;

  test('a loop and a fan-out read rows that are longer than a window, and that straddle windows', async ({
    expect,
  }) => {
    for (const [to, pad] of [
      [3, 400_000],
      [700, 1001],
    ]) {
      const add = { assign: { sum: '${sum + row.id + row.text.length}' } };
      const { output } = await run(`long-${to}`, {
        make: make({ to, pad }),
        begin: { assign: { sum: 0 } },
        loop: { for: { in: '${all}', as: 'row', steps: { add } } },
        each: over('all', { add }, { shared: ['sum'], key: '${row.id}', result: 'again', yield: '${row}' }),
        done: { return: ['${sum}', '${again == all}'] },
      });
      expect(output).toEqual([to * (to - 1) + 2 * to * pad, true]);
    }
  });

  test('equal keys fail a fan-out before any item starts, unless it skips them', async ({ expect }) => {
    const steps = (more) => ({
      make: make({ to: 300, modulo: 299 }),
      each: over(
        'all',
        { save: save() },
        { key: 'a long key that is compared by its digest: ${row.id}', result: 'some', ...more },
      ),
      done: { return: '${some.length}' },
    });
    expect((await run('twice', steps())).error.message).toMatch(/^two items have the key "a long key .*: 0"/);
    expect((await service.ok('runs/twice/items')).data).toEqual([]);
    expect((await run('skipped', steps({ onDuplicate: 'skip' }))).output).toBe(299);
    expect(saved('skipped')).toEqual(range(299));
  });

  test('tolerated rows are mended and carried onward, without going through the others', async ({ expect }) => {
    spoil('onward', 7, 130, 199);
    const steps = {
      make: make({ to: 200 }),
      each: {
        ...over('all', { save: save() }, { key: 'r${row.id}', tolerate: '2%', result: 'tens' }),
        timeout: '1h',
        lock: 'load',
      },
      ...ending('tens'),
    };
    const without = (...dead) => range(200).map((n) => (dead.includes(n) ? null : n * 10));
    expect((await run('onward', steps)).output).toEqual(without(7, 130, 199));
    mend('onward', 7, 130, 199);
    expect((await replay('onward', { onward: true, items: ['r130'] })).output).toEqual(without(7, 199));
    expect((await replay('onward', { itemsOnly: true, items: ['r7'] })).output).toEqual(without(7, 199));
    spoil('onward', 199);
    expect((await replay('onward', { onward: true })).output).toEqual(without(199));
    mend('onward', 199);
    expect((await replay('onward', { onward: true })).output).toEqual(without());
    expect([saved('onward'), await states('onward')]).toEqual([range(200), { completed: 200 }]);
    const { data } = await service.ok('runs/onward/items/3/events');
    expect(data).toMatchObject([{ path: 'each/save', status: 'completed', input: { of: 3 }, output: 30 }]);
  });

  test('mended rows flow through a second fan-out, unless a pass could not hold that', async ({ expect }) => {
    const steps = (to) => ({
      make: make({ to }),
      first: over('all', { save: save() }, { tolerate: 1, result: 'tens' }),
      second: over(
        'tens',
        { skip: { switch: [{ condition: '${row == null}', next: 'continue' }] }, save: save('${1000 + row}') },
        { result: 'more' },
      ),
      ...ending('more'),
    });
    for (const to of [20, 60]) {
      spoil(`two-${to}`, 5);
      await run(`two-${to}`, steps(to));
      mend(`two-${to}`, 5);
    }
    expect((await replay('two-20', { onward: true })).output).toEqual(range(20).map((n) => 10_000 + n * 100));
    expect(saved('two-20')).toEqual([...range(20), ...range(20).map((n) => 1000 + n * 10)]);
    const { status, json } = await service.api('runs/two-60/replay', { body: { onward: true } });
    expect([status, json.detail]).toEqual([
      409,
      expect.stringContaining('all the rows of step second again in memory'),
    ]);
  });

  test('a flood stops a fan-out with every row in the ledger, and a replay runs the rest', async ({ expect }) => {
    spoil('flood', 1, 2, 3);
    const steps = {
      make: make({ to: 6000 }),
      each: over('all', { save: save() }, { key: 'r${row.id}', tolerate: 2, concurrencyLimit: 1 }),
    };
    const { error } = await run('flood', JSON.parse(JSON.stringify(steps).replace('"size":8', '"size":500')));
    expect(error.message).toMatch(/^3 of 6,000 items failed, and the step tolerates 2; the first was r1, /);
    const { dead, completed = 0, cancelled } = await states('flood');
    expect([dead, completed + cancelled, cancelled > 5000]).toEqual([3, 5997, true]);
    expect((await service.ok('runs/flood/items?key=r5999')).data).toMatchObject([{ state: 'cancelled' }]);
    mend('flood', 1, 2);
    expect((await replay('flood', {})).status).toBe('completed');
    expect([saved('flood'), await states('flood')]).toEqual([
      range(6000).filter((n) => n !== 3),
      { completed: 5999, dead: 1 },
    ]);
  });

  test('a batch that was cut off keeps its items and its key in an onward pass', async ({ expect }) => {
    spoil('cut', 1);
    const post = {
      call: 'http.post',
      args: { url: `${site.witness.url}/cut?hold=cut`, body: '${many}' },
      batch: { of: '${row.id}', as: 'many', size: 9 },
    };
    const first = over('all', { save: save() }, { tolerate: 1, result: 'tens' });
    const count = { assign: { count: '${tens.length}' } };
    await run(
      'cut',
      { make: make({ to: 4 }), first, count, second: over('all', { post }), done: { return: '${count}' } },
      0,
    );
    await until(() => site.witness.count('cut'));
    await service.sdk.cancel('cut');
    await service.sdk.waitAll(['cut']);
    site.witness.open('cut');
    mend('cut', 1);
    expect((await replay('cut', {})).output).toBe(4);
    const [cutOff, ...again] = site.witness.of('cut').map(({ idempotencyKey }) => idempotencyKey);
    expect(again).toEqual([cutOff]);
  });

  test('why and the progress tell of items that wait in a batch', async ({ expect }) => {
    const hold = { switch: [{ condition: '${row.id == 0}', call: 'signal.wait', args: { name: 'go' } }] };
    const slow = { ...save(), batch: { ...save().batch, within: '1h' } };
    await run('why', { make: make({ to: 4 }), each: over('all', { hold, save: slow }) }, 0);
    const reason = await until(async () =>
      (await service.ok('runs/why/why')).reasons.find(({ kind }) => kind === 'batch'),
    );
    expect(reason.message).toMatch(/^Step each\/save waits for more items to fill its batch, until 20/);
    expect((await service.ok('runs/why')).progress).toEqual([
      { path: 'each', total: 4, done: 0, failed: 0, running: 4, batched: 3 },
    ]);
    await service.sdk.signal('why', 'go');
    await service.sdk.result('why');
    expect(saved('why')).toEqual(range(4));
  });

  test.for([
    ['${map.keys(all)}', 'map.keys needs a map as argument 1, but got rows'],
    ['${all[0]}', 'cannot read "0" of rows'],
    ['rows: ${all}', 'rows are stored apart, and cannot go into text or JSON'],
  ])('their handle does not pass for them in %s', async ([value, message], { expect }) => {
    expect((await run(undefined, { make: make({ to: 1 }), done: { return: value } })).error.message).toContain(message);
  });

  test('a handle that has been changed fails its step', async ({ expect }) => {
    const forged = { length: 9, size: '${all.size}', sha256: '${all.sha256}', $rows: '${all.$rows}' };
    const steps = { make: make({ to: 2 }), forge: { assign: { all: forged } }, each: over('all', { nothing: {} }) };
    expect((await run('forged', steps)).error).toMatchObject({ code: 'not_found', step: 'each' });
  });
});

test.skipIf(!canRun('postgres'))(
  'rows, and the files inside them, go through an export, and are pruned once nothing holds them',
  async ({ open, expect }) => {
    const [from, to] = [await open('postgres'), await open('embedded')];
    const files = {
      'actions/t.mjs': ACTIONS,
      'keep.yaml': JSON.stringify({
        steps: {
          make: { call: 't.pictures', result: 'all' },
          each: over(
            'all',
            { use: { call: 'file.text', args: { file: '${row.picture}' } } },
            { result: 'pictures', yield: '${row.picture}' },
          ),
          keep: { call: 'store.set', args: { key: 'kept', value: '${pictures}' } },
        },
      }),
      'read.yaml': JSON.stringify({
        steps: {
          get: { call: 'store.get', args: { key: 'kept' }, result: 'all' },
          loop: {
            for: {
              in: '${all}',
              as: 'row',
              steps: { text: { call: 'file.text', args: { file: '${row}' }, result: 'text' } },
            },
          },
          drop: { call: 'store.delete', args: { key: 'kept' } },
          done: { return: '${text}' },
        },
      }),
    };
    const dump = path.join(from.dir, 'all.dump');
    await from.write(files).serve();
    await from.cli('run', 'keep.yaml');
    const prune = async (site) => (await site.json('prune', '--older-than', '0s', '--yes', '--json')).counts.files;
    expect([await prune(from), await prune(from)]).toEqual([1, 0]);
    await from.cli('export', dump);
    await to.write(files).cli('import', dump);
    await to.serve();
    expect(await to.json('run', 'read.yaml')).toBe('a picture');
    expect([await prune(to), await prune(to)]).toEqual([1, 1]);
  },
);

test.skipIf(!canRun('postgres'))(
  'a batch that a stopping worker has handed back is not halved at its next error',
  async ({ open, expect }) => {
    const site = await open('postgres');
    const post = {
      call: 'http.post',
      args: { url: '@WITNESS@/post?hold=go&status=503', body: '${many}' },
      batch: { of: '${n}', as: 'many', size: 4, split: true },
    };
    site.write({
      'w.yaml': JSON.stringify({ steps: { each: { parallel: { in: range(4), as: 'n', steps: { post } } } } }),
    });
    const { child } = await site.serve([], { env: { STEPWELL_SHUTDOWN_GRACE: '10ms' } });
    await site.submit('w.yaml', 'r');
    await until(() => site.witness.count('post'));
    child.kill();
    await child;
    site.witness.open('go');
    await site.serve();
    expect((await site.finished('r')).error.status).toBe(503);
    expect(site.witness.count('post')).toBe(2);
  },
);

test.skipIf(!canRun('redis'))(
  'the nightly load, killed at random moments, leaves every row in the table',
  async ({ open, expect }) => {
    const [site, count] = [await open('redis'), Number(process.env.ROWS ?? 6000)];
    const example = (name) => fs.readFileSync(path.join(ROOT, 'examples', name), 'utf8');
    const lines = range(count).map((id) => `${id};Customer ${id};${id === 77 ? '' : `c${id}@example.com`}\r\n`);
    site.write({
      'workflows/load.yaml': example('workflows/load.yaml'),
      'actions/crm.mjs': example('actions/crm.mjs'),
      'customers.csv': `id;name;email\r\n${lines.join('')}`,
    });
    site.env.WAREHOUSE_URL = site.databaseUrl;
    await site.sql('create table scores (id bigint primary key, score integer not null)');
    const stored = async () => Number((await site.sql('select count(*) from scores'))[0].count);

    let service = await startService(site);
    await service.sdk.start('load', {}, { id: 'r' });
    const moments = fc.sample(fc.tuple(fc.nat(count - 1000), fc.nat(200)), {
      seed: Number(process.env.SEED ?? 20),
      numRuns: Number(process.env.KILLS ?? 3),
      unbiased: true,
    });
    for (const [rows, laterMs] of [[0, 100], ...moments.sort(([a], [b]) => a - b)]) {
      await until(async () => (await stored()) >= rows);
      await sleep(laterMs);
      await service.crash();
      // The dead worker's tasks move on at once, and not after its silence.
      await site.sql('delete from stepwell.processes');
      service = await startService(site);
    }
    expect(await service.sdk.result('r')).toEqual({ read: count, reported: count - 1 });
    expect([await stored(), (await service.ok('runs/r/totals')).fanOuts[0].states]).toEqual([
      count - 1,
      { completed: count - 1, dead: 1 },
    ]);
  },
);

test('a replay whose items do not fit in the variables together is refused, and takes them in parts', async ({
  open,
  expect,
}) => {
  const site = await open('embedded');
  const workflow = (take, { name = 'w', count = 4, filler = 10_000 } = {}) => {
    const batch = { of: '${n}', as: 'many', size: 4, index: 'i', take };
    const steps = { save: { call: 't.wide', args: { many: '${many}' }, result: 'got', batch } };
    return JSON.stringify({
      name,
      steps: {
        fill: { assign: { filler: 'y'.repeat(filler) } },
        each: { parallel: { in: range(count), as: 'n', onError: 'continue', steps } },
      },
    });
  };
  site.write({
    'stepwell.yaml': 'limits: {variablesBytes: 100000}',
    'actions/t.mjs': "export const wide = ({ many }) => many.map((n) => ({ n, text: 'x'.repeat(8000) }));",
    'w.yaml': workflow('${got[i].n / 0}'),
    'fixed.yaml': workflow('${got[i].n}'),
    'workflows/child.yaml': workflow('${got[i].n / 0}', { name: 'child', count: 3, filler: 30_000 }),
    'parent.yaml': 'steps: {a: {call: workflow.run, args: {name: child}}}',
  });
  await site.cli('run', 'w.yaml', '--id', 'r');
  const replay = (...items) =>
    site.cli('replay', 'r', '--with', 'fixed.yaml', ...items.flatMap((item) => ['--item', item]));
  // Four items are too large alone, and three only beside the run's own variables.
  for (const items of [[], ['0', '1', '2']])
    expect((await replay(...items)).stderr).toMatch(/items to replay would together go over .*variablesBytes.*--item/);
  await replay('0', '1');
  expect((await replay()).exitCode).toBe(0);

  await site.cli('run', 'parent.yaml', '--id', 'p');
  for (const more of [['--dry-run'], []])
    expect((await site.cli('replay', 'p', ...more)).stderr).toMatch(/items to replay would together go over/);
});
