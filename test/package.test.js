// The ways in which a newcomer gets Stepwell and first runs it.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe } from 'vitest';
import { servers, test } from './support/fixtures.js';
import { startService } from './support/service.js';
import { CLEAN_ENV, ROOT, Site } from './support/site.js';
import { until } from './support/until.js';

const env = Object.fromEntries(
  Object.entries(CLEAN_ENV).filter(([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name)),
);
const run = (cwd, file, ...args) => execa(file, args, { cwd, env, extendEnv: false });
const TSC = path.join(ROOT, 'node_modules/.bin/tsc');

describe('a newcomer', () => {
  test('runs the example with npm start', async ({ open, expect }) => {
    const site = await open('embedded');
    const { stdout, stderr } = await execa('npm', ['start', '--silent'], {
      cwd: ROOT,
      env: { ...env, STEPWELL_DATA_DIR: site.dir },
      extendEnv: false,
    });
    expect(JSON.parse(stdout)).toEqual({ stations: 120, warmest: 'station-41', meanCelsius: 15 });
    expect(stderr).toContain('will be retried');
  });
});

// Installing from git builds the package and installs its packed tarball.
describe('a project that has installed it from a git URL', () => {
  let site, app;
  afterAll(() => site.close());
  beforeAll(async () => {
    site = (await Site.create('embedded')).write({
      'app/package.json': '{"type": "module"}',
      'app/actions/own.ts': `
        import { defineAction, type Run, type Stepwell } from 'stepwell/sdk';
        export const twice = defineAction({ run: ({ n }: { n: number }) => n * 2 });
        // @ts-expect-error: the SDK's types are installed with it
        export const wrong = () => defineAction({});
        interface Order { readonly id: number }
        export async function typed(stepwell: Stepwell, inputs: Order): Promise<[Run, number, string | null]> {
          await stepwell.call('workflows.start', { workflow: 'w', inputs, wait: 5 });
          // @ts-expect-error: there is no such operation
          await stepwell.call('queues.drop', { queue: 'q' });
          // @ts-expect-error: it needs a queue
          await stepwell.call('queues.get', {});
          for await (const { cause } of stepwell.list('runs.items', { run: 'r', state: 'dead' })) cause?.trim();
          (await stepwell.call('runs.get', { run: 'r' })).inputs.order;
          const total: number = await stepwell.result(JSON.parse('"an id of the type any"'));
          await stepwell.signal((await stepwell.start(String(total))).id, 'any name', inputs);
          const { obstacle } = await stepwell.planReplay('r', { items: ['a', 1], set: inputs });
          return [await stepwell.start('w', inputs), (await stepwell.call('queues.get', { queue: 'q' })).pending, obstacle];
        }`,
      'app/w.yaml':
        'steps: {a: {call: http.get, args: {url: "@WITNESS@/21"}, result: r}, b: {call: own.twice, args: {n: "${+r.body}"}, result: n}, c: {return: "${n}"}}',
    });
    const repository = path.join(site.dir, 'repository');
    app = path.join(site.dir, 'app');
    const ignored = new Set(['.git', '.turbo', '.stepwell', 'dist', 'node_modules']);
    fs.cpSync(ROOT, repository, { recursive: true, filter: (file) => !ignored.has(path.basename(file)) });
    await run(repository, 'git', 'init', '--quiet');
    await run(repository, 'git', 'add', '--all');
    await run(
      repository,
      'git',
      '-c',
      'user.name=test',
      '-c',
      'user.email=test@localhost',
      'commit',
      '--quiet',
      '--no-gpg-sign',
      '-m',
      'test',
    );

    await run(app, 'npm', 'install', '--prefer-offline', `git+file://${repository}`);
  }, 600_000);

  test('runs a workflow, and has the types of the SDK', async ({ expect }) => {
    expect((await run(app, 'npx', '--no-install', 'stepwell', 'run', 'w.yaml')).stdout).toBe('42');
    await run(app, TSC, '--noEmit', '--strict', '--module', 'nodenext', 'actions/own.ts');
    expect(fs.readdirSync(path.join(app, 'node_modules/stepwell'))).not.toContain('packages');
  });

  /** A copy of the installed example, which finds the package in the folder above it. */
  function copyBackend(name) {
    const dir = path.join(app, name);
    fs.cpSync(path.join(app, 'node_modules/stepwell/examples/backend'), dir, { recursive: true });
    const edit = (file, from, to) =>
      fs.writeFileSync(path.join(dir, file), fs.readFileSync(path.join(dir, file), 'utf8').replaceAll(from, to));
    return { dir, edit };
  }

  test("cannot compile the example's backend with a wrong name or payload", async ({ expect }) => {
    const { dir, edit } = copyBackend('slips');
    const searched = { PATH: [path.dirname(TSC), path.join(app, 'node_modules/.bin'), env.PATH].join(path.delimiter) };
    await execa('npm', ['run', 'build'], { cwd: dir, env: { ...env, ...searched }, extendEnv: false });
    edit('src/orders.ts', "start('order'", "start('ordr'");
    edit('src/orders.ts', '{ reference }', '{ reference: 1 }');
    edit('src/main.ts', 'customer', 'custmer');
    const { stdout } = await run(dir, TSC, '--noEmit').catch((error) => error);
    expect(stdout.match(/^\S.*/gm)).toEqual([
      expect.stringMatching(/^src.main.*'custmer' does not exist/),
      expect.stringMatching(/^src.orders.*'"ordr"' is not assignable/),
      expect.stringMatching(/^src.orders.*'number' is not assignable to type 'string'/),
    ]);
  });

  test.skipIf(!servers)('deploys a breaking change of the example while 100 orders sleep', async ({ open, expect }) => {
    const [v1, v2] = [copyBackend('v1'), copyBackend('v2')];
    // Neither the action nor the signal of the second build takes what a run of the first is given.
    v2.edit('actions/shop.ts', 'customer', 'to');
    v2.edit('actions/shop.ts', 'post to', 'courier to');
    v2.edit('workflows/order.yaml', '{ customer: "', '{ to: "');
    v2.edit('workflows/order.yaml', 'reference', 'receipt');
    await run(v1.dir, TSC);

    const fleet = await open('redis');
    fleet.nodeFlags = [];
    fleet.program = path.join(app, 'node_modules/stepwell/dist/stepwell.js');
    const serve = (role, { dir }) => fleet.serve([role, '--workspace', dir, '--build', path.basename(dir)]);
    const stop = ({ child }) => child.kill() && child;
    const { sdk, url, token } = await startService(fleet, ['ledger']);
    const [scheduler, worker] = await Promise.all([serve('scheduler', v1), serve('worker', v1)]);
    const order = { customer: 'Ada@example.com', lines: [{ sku: 'tea', cents: 450 }] };
    const forEachOrder = async (work) => {
      const script = `import * as shop from './dist/orders.js';
        console.log(JSON.stringify(await Promise.all(Array.from({ length: 100 }, async (_, n) => ${work}))));`;
      const options = { cwd: v1.dir, env: { ...env, STEPWELL_URL: url, STEPWELL_TOKEN: token }, extendEnv: false };
      return JSON.parse((await execa(process.execPath, ['--input-type=module', '-e', script], options)).stdout);
    };
    await forEachOrder(`shop.placeOrder(n, ${JSON.stringify(order)})`);
    const asleep = async () => (await fleet.sql("select from stepwell.tasks where kind = 'sleep'")).length;
    await until(async () => (await asleep()) === 100, 'all orders sleep');

    await Promise.all([serve('worker', v2), stop(scheduler).then(() => serve('scheduler', v2))]);
    await until(async () => (await sdk.call('workflows.get', { workflow: 'order' })).source.includes('receipt'));
    const { id } = await sdk.start('order', { ...order, coolingOff: '1ms' });
    await sdk.signal(id, 'paid', { receipt: 'new' });
    expect(await sdk.result(id)).toEqual({ parcel: 'courier to ada@example.com', cents: 450, payment: 'new' });
    expect([await asleep(), (await fleet.cli('builds', 'v1')).exitCode]).toEqual([100, 4]);

    // Their hour is over.
    await fleet.sql("update stepwell.tasks set due_at = now() where kind = 'sleep'");
    expect(await forEachOrder("shop.recordPayment(n, 'card-' + n).then(() => shop.receiptOf(n))")).toEqual(
      Array.from({ length: 100 }, (_, n) => `post to ada@example.com: 4.50, paid by card-${n}`),
    );
    expect((await fleet.cli('builds', 'v1')).exitCode).toBe(0);
    await stop(worker);
  });
});
