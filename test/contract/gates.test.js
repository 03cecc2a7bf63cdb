// Locks and throttles, across runs, workflows and workers.
import { afterAll, beforeAll, test as plain } from 'vitest';
import { describeModes, servers, test } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { get, Site } from '../support/site.js';
import { until } from '../support/until.js';

const FILES = {
  'workflows/hold.yaml': `steps:
  a:
    lock: {key: "\${args.key}", limit: 1}
    timeout: 1h
    steps: {b: ${get('${args.name}?hold=${args.name}&status=${args.status ?? 200}')}}`,
  'workflows/job.yaml': 'steps: [{name: a, lock: line, run: curl -s @WITNESS@/job}]',
  'workflows/graph.yaml':
    'steps: [{id: a, type: shell, lock: "${inputs.key}", shell: {command: curl -s @WITNESS@/graph}}]',
  'workflows/impatient.yaml': 'steps: {a: {lock: {key: line, timeout: 200ms}, return: 1}}',
  'workflows/pool.yaml': `steps: {each: {parallel: {in: [1, 2, 3], as: n, steps: {a: ${get('pool?hold=pool', 'lock: {key: pool, limit: 2}')}}}}}`,
  'workflows/outer.yaml':
    'steps: {a: {lock: nest, call: workflow.run, args: {name: hold, inputs: {key: nest, name: never}}}}',
  'workflows/cross.yaml': `steps:
  a: {lock: "\${args.first}", steps: {b: ${get('cross?hold=cross')}, c: {lock: "\${args.second}", return: 1}}}`,
  'workflows/paced.yaml': `steps:
  each: {parallel: {in: [1, 2, 3, 4], as: n, steps: {a: ${get('paced', 'throttle: {key: paced, rate: 10/s}')}}}}`,
  'workflows/slow.yaml': `steps: {a: ${get('slow', 'throttle: {key: slow, rate: 1/1h}')}}`,
  'workflows/paused.yaml': `steps: {a: ${get('paused?fails=1&retryAfter=3600', 'throttle: {key: paused, rate: 100/s}')}}`,
  'workflows/single.yaml': 'concurrency: 1\nsteps: {a: {lock: "${args.key ?? 1}", return: 1}}',
  'workflows/mixed.yaml': `steps: {a: {lock: mixed, steps: {b: ${get('mixed?hold=inner')}, c: {call: workflow.run, args: {name: single}}}}}`,
  'workflows/twice.yaml': `steps: {a: {lock: {key: twice, limit: 3}, steps: {b: ${get('twice?hold=inner')}, c: {lock: {key: twice, limit: 3}, return: 1}}}}`,
  'workflows/free.yaml': `steps: {a: ${get('free')}}`,
};

describeModes('gates', ['embedded', 'redis'], (mode) => {
  let site;
  let service;
  beforeAll(async () => {
    site = (await Site.create(mode, servers ?? {})).write(FILES);
    [service] = await Promise.all([
      startService(site, ['--concurrency', '3']),
      mode === 'redis' && site.serve(['worker']),
    ]);
  });
  afterAll(() => site.close());

  const start = async (name, inputs) => (await service.sdk.start(name, inputs)).id;
  const ended = (id) => service.ok(`runs/${id}?wait=60`);
  const heldUpBy = (id, kind) =>
    until(async () => (await service.ok(`runs/${id}/why`)).reasons.find((reason) => reason.kind === kind), kind);

  plain('a lock goes to those who wait in order, whatever their style, after any ending', async ({ expect }) => {
    const { witness } = site;
    const first = await start('hold', { key: 'line', name: 'first', status: 500 });
    await until(() => witness.count('first'));
    const waiting = [];
    for (const [workflow, name] of [['hold', 'second'], ['hold', 'dropped'], ['job'], ['graph']]) {
      waiting.push(await start(workflow, { key: 'line', name }));
      expect((await heldUpBy(waiting.at(-1), 'lock')).message).toMatch(
        new RegExp(`waits for the lock "line". Run ${first} must`),
      );
    }
    expect((await ended(await start('impatient'))).error).toMatchObject({ code: 'timeout', step: 'a' });
    await service.sdk.cancel(waiting[1]);
    witness.open('first');
    await until(() => witness.count('second'));
    await service.sdk.cancel(waiting[0]);
    expect((await ended(waiting[3])).status).toBe('completed');
    expect(witness.keys()).toEqual(['first', 'second', 'job', 'graph']);
  });

  plain('a lock with a limit has that many holders', async ({ expect }) => {
    const ids = [await start('pool'), await start('pool')];
    await until(() => site.witness.count('pool') === 2);
    await Promise.all(ids.map((id) => heldUpBy(id, 'lock')));
    expect(site.witness.count('pool')).toBe(2);
    site.witness.open('pool');
    expect((await Promise.all(ids.map(ended))).map(({ status }) => status)).toEqual(['completed', 'completed']);
  });

  plain('a deadlock fails the step that came last', async ({ expect }) => {
    const ids = [
      await start('outer'),
      await start('cross', { first: 'x', second: 'y' }),
      await start('cross', { first: 'y', second: 'x' }),
    ];
    await until(() => site.witness.count('cross') === 2);
    site.witness.open('cross');
    const [outer, ...crossed] = (await Promise.all(ids.map(ended))).map(({ error }) => error?.code);
    expect([outer, crossed.toSorted()]).toEqual(['deadlock', ['deadlock', undefined]]);
  });

  plain('a deadlock is found through a concurrency slot, and through one who waits in line', async ({ expect }) => {
    const ids = [await start('mixed'), await start('twice')];
    await until(() => site.witness.count('mixed') && site.witness.count('twice'));
    site.witness.open('after');
    ids.push(await start('single', { key: 'mixed' }), await start('hold', { key: 'twice', name: 'after' }));
    for (const id of ids.slice(2)) await heldUpBy(id, 'lock');
    site.witness.open('inner');
    const [mixed, twice, single, after] = (await Promise.all(ids.map(ended))).map(
      ({ error, status }) => error?.code ?? status,
    );
    expect([[mixed, single].toSorted(), twice, after]).toEqual([['completed', 'deadlock'], 'deadlock', 'completed']);
  });

  plain('a throttle spaces the attempts of all runs', async ({ expect }) => {
    const began = Date.now();
    await Promise.all((await Promise.all([1, 2, 3].map(() => start('paced')))).map(ended));
    const times = site.witness.of('paced').map(({ at }) => at - began);
    expect(times.map((at, index) => at >= index * 100)).toEqual(Array(12).fill(true));
  });

  plain('a throttled step holds no worker, and a cancelled one leaves its turn free', async ({ expect }) => {
    await ended(await start('slow'));
    const waiting = [];
    const turns = [];
    for (let count = 0; count < 5; count += 1) {
      waiting.push(await start('slow'));
      turns.push(Date.parse((await heldUpBy(waiting.at(-1), 'throttle')).until));
    }
    expect(turns.map((turn) => Math.round((turn - Date.now()) / 3_600_000))).toEqual([1, 2, 3, 4, 5]);
    expect([(await ended(await start('free'))).status, site.witness.count('slow')]).toEqual(['completed', 1]);
    await Promise.all(waiting.slice(0, 4).map((id) => service.sdk.cancel(id)));
    await until(
      async () => Math.abs(Date.parse((await heldUpBy(waiting[4], 'throttle')).until) - turns[0]) < 60_000,
      'it moves up',
    );
  });

  plain('a Retry-After pauses the key for every run', async ({ expect }) => {
    expect((await ended(await start('paused'))).error.status).toBe(503);
    const { until: turn, message } = await heldUpBy(await start('paused'), 'throttle');
    expect([Math.round((Date.parse(turn) - Date.now()) / 3_600_000), site.witness.count('paused')]).toEqual([1, 1]);
    expect(message).toMatch(/the throttle "paused"/);
  });
});

test.concurrent('on a laptop, a killed run yields its lock to a new one, and one that waits for a person does not', async ({
  open,
  expect,
}) => {
  const site = (await open('embedded')).write({ ...FILES, 'ask.yaml': 'steps: {a: {lock: k, call: human.approve}}' });
  const hold = (name) => site.start(['run', 'hold', '--id', name, '--input', 'key=k', '--input', `name=${name}`]);
  const killed = hold('killed');
  await until(() => site.witness.count('killed'));
  killed.kill('SIGKILL');
  await killed;
  expect((await site.cli('run', 'ask.yaml', '--id', 'ask')).stderr).toMatch(/waits for a person/);
  expect(await hold('stuck')).toMatchObject({ exitCode: 4, stderr: expect.stringMatching(/Run ask must give it up/) });

  const service = await startService(site);
  await service.sdk.result((await service.sdk.start('free')).id);
  expect(site.witness.keys()).toEqual(['killed', 'free']);
  for (const name of ['killed', 'stuck']) site.witness.open(name);
  await service.ok('runs/ask/approve', {});
  await service.sdk.result('stuck');
  expect(site.witness.keys()).toEqual(['killed', 'free', 'killed', 'stuck']);
});
