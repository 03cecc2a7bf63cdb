// Two builds on one fleet. The cases build on each other.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { servers } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { Site } from '../support/site.js';
import { until } from '../support/until.js';

/** The second build renames an argument of the action, and an input of the child. */
function filesOf(build, name) {
  const ship = `ship: {call: shop.ship, args: {${name}: 1}, result: shipped}`;
  const files = {
    'actions/shop.mjs': `export const ship = (args) => args.${name} ? '${build}' : 'wrong', which = () => '${build}';`,
    'workflows/order.yaml': `pinBuild: true
steps:
  hold: {call: signal.wait, args: {name: go}}
  ${ship}
  each: {parallel: {in: [1], as: n, result: kids, steps: {kid: {call: workflow.run, args: {name: parcel, inputs: {${name}: 1}}}}}}
  done: {return: "\${[shipped, kids[0]]}"}`,
    'workflows/parcel.yaml': `pinBuild: true\nargs: {${name}: {required: true}}\nsteps: {${ship}, done: {return: "\${shipped}"}}`,
    'workflows/loose.yaml': 'steps: {ask: {call: shop.which, result: got}, done: {return: "${got}"}}',
  };
  return Object.fromEntries(Object.entries(files).map(([file, text]) => [`${build}/${file}`, text]));
}

describe.skipIf(!servers)('builds', () => {
  let site, sdk, scheduler, oldWorker, newWorker;
  const serve = (role, build) => site.serve([role, '--workspace', build, '--build', build]);
  const stop = ({ child }) => {
    child.kill();
    return child;
  };
  const builds = async () => Object.fromEntries((await sdk.call('builds.list')).data.map((one) => [one.name, one]));
  const finish = (id) => sdk.signal(id, 'go').then(() => sdk.result(id));
  const reason = (run, kind) =>
    until(async () => (await sdk.call('runs.why', { run })).reasons.find((one) => one.kind === kind));
  const loose = async (count) =>
    new Set(await Promise.all(Array.from({ length: count }, async () => sdk.result((await sdk.start('loose')).id))));

  beforeAll(async () => {
    site = (await Site.create('redis', servers)).write({ ...filesOf('v1', 'id'), ...filesOf('v2', 'order') });
    ({ sdk } = await startService(site, ['ledger']));
    [scheduler, oldWorker] = await Promise.all([serve('scheduler', 'v1'), serve('worker', 'v1')]);
    for (const id of ['a', 'b', 'c', 'd']) await sdk.start('order', {}, { id });
  });
  afterAll(() => site.close());

  test('a new run goes to the build that is published, and waits for its workers', async () => {
    await stop(scheduler);
    scheduler = await serve('scheduler', 'v2');
    await sdk.start('order', {}, { id: 'new' });
    expect(await reason('new', 'no_worker')).toMatchObject({
      subject: 'v2',
      message: expect.stringContaining('--build v2'),
    });
    expect(await loose(1)).toEqual(new Set(['v1']));
    newWorker = await serve('worker', 'v2');
    expect(await finish('new')).toEqual(['v2', 'v2']);
  });

  test('an old run and its children keep their build, and the other workflows leave it', async () => {
    expect(await finish('a')).toEqual(['v1', 'v1']);
    await until(async () => String([...(await loose(40))]) === 'v2');
    expect(await loose(40)).toEqual(new Set(['v2']));
    expect(await builds()).toMatchObject({
      v1: { isCurrent: false, isDrained: false, workers: 1, unfinished: 3, workflows: [] },
      v2: { isCurrent: true, isDrained: false, workers: 1, unfinished: 0, workflows: ['order', 'parcel'] },
    });
    expect(await site.cli('builds', 'v1')).toMatchObject({
      exitCode: 4,
      stderr: expect.stringContaining('3 unfinished runs'),
    });
    const waiting = await site.json('runs', '--on-build', 'v1', '--status', 'waiting', '--json');
    expect(waiting.map(({ id }) => id)).toEqual(['d', 'c', 'b']);
  });

  test('a corrected file moves a run to the current build', async () => {
    await sdk.cancel('c');
    await sdk.waitAll(['c']);
    await sdk.call('runs.replay', {
      run: 'c',
      source: filesOf('v2', 'order')['v2/workflows/order.yaml'],
      file: 'order.yaml',
    });
    expect([await finish('c'), (await sdk.call('runs.steps', { run: 'c' })).build]).toEqual([['v2', 'v2'], 'v2']);
  });

  test('an upgrade moves a waiting call to the current build, with its new arguments', async () => {
    await stop(oldWorker);
    await sdk.signal('d', 'go');
    await reason('d', 'no_worker');
    expect(await sdk.versions()).toMatchObject([{ build: 'v1', isCurrent: false, unfinished: 2 }]);
    expect(await sdk.upgrade('d')).toMatchObject({ build: 'v2' });
    expect(await sdk.result('d')).toEqual(['v2', 'v2']);
  });

  test("a run outlasts the loss of its build's workers and a pruning, and the build is then drained", async () => {
    await sdk.call('data.prune', { olderThan: '0', confirm: true });
    await sdk.signal('b', 'go');
    expect(await reason('b', 'no_worker')).toMatchObject({ subject: 'v1', step: 'ship' });
    oldWorker = await serve('worker', 'v1');
    expect(await sdk.result('b')).toEqual(['v1', 'v1']);
    expect(await site.cli('builds', 'v1')).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('drained') });
  });

  test('the old build takes the other workflows again when the new one has no worker', async () => {
    await stop(newWorker);
    expect(await loose(1)).toEqual(new Set(['v1']));
    await stop(oldWorker);
    await sdk.call('data.prune', { olderThan: '0', confirm: true });
    expect(await site.sql('select name from stepwell.builds')).toEqual([{ name: 'v2' }]);
  });

  test("a build is not drained before it is published, or while another's runs start children on it", async () => {
    site.write({ ...filesOf('v3', 'order'), ...filesOf('v4', 'order'), 'v3/workflows/parcel.yaml': 'steps: [' });
    await serve('worker', 'v3');
    expect((await builds()).v3).toMatchObject({ publishedAt: null, isDrained: false });
    const publish = async (build) => {
      await stop(scheduler);
      scheduler = await serve('scheduler', build);
    };
    await publish('v3');
    await sdk.start('order', {}, { id: 'third' });
    await publish('v4');
    expect((await builds()).v2).toMatchObject({ unfinished: 0, workflows: [], isDrained: false });
    await sdk.cancel('third');
    await until(async () => (await builds()).v2.isDrained);
  });
});
