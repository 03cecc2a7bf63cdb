// Long actions that store their progress. The cases share one service, and the last one kills it.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startService } from '../support/service.js';
import { Site } from '../support/site.js';
import { until } from '../support/until.js';

const copy = (more = '', args = '') => `{call: copy.all, args: {id: "\${run.id}", ${args}}, result: got, ${more}}`;
const workflow = (step, header = '') => `${header}\nsteps: {copy: ${step}, done: {return: "\${got}"}}`;
const FILES = {
  'actions/copy.mjs': `const ask = async (path, signal) => { if (!(await fetch('@WITNESS@/' + path, { signal })).ok) throw new Error('down'); };
export async function all({ id, at = {}, extra }, { progress, lastProgress, signal }) {
  for (let part = lastProgress?.next ?? 0; part < 3; part += 1) {
    await ask(id + '-' + part + (at[part] ?? ''), signal);
    await progress({ next: part + 1, big: 2n ** 70n, extra });
  }
  return lastProgress ?? null;
}
export function hurried(_, { progress, lastProgress }) {
  if (lastProgress === undefined) for (let n = 1; n <= 1000; n += 1) progress(n);
  if (lastProgress === undefined) throw new Error('once');
  return lastProgress;
}
export async function stale({ id }, { progress, lastProgress, attempt }) {
  if (attempt > 1) return ask(id + '-second?hold=' + id + '-second').then(() => progress(lastProgress + 1)).then(() => ask(id + '-end?hold=never'));
  await progress(1);
  await ask(id + '-first?hold=' + id + '-first');
  await progress(99).catch(() => ask(id + '-refused'));
}
export async function alive(_, { progress }) {
  for (let n = 0; n < 30; n += 1) await new Promise((done) => setTimeout(done, 100)).then(() => progress());
  return 'alive';
}
export async function* rows(_, { progress }) { yield 1; await progress(); await progress(1); }
export const large = (_, { progress }) => progress('x'.repeat(70_000));`,
  'workflows/plain.yaml': workflow(copy('', 'at: "${args.at}"')),
  'workflows/retried.yaml': workflow(copy('retry: {delay: 0}', 'at: {"2": "?fails=1"}')),
  'workflows/silent.yaml': workflow(copy('silence: 2s', 'at: {"1": "?hold=never"}')),
  'workflows/secret.yaml': workflow(
    copy('', 'at: {"1": "?status=500"}, extra: "${secrets.KEY}"'),
    'secrets: [{name: KEY}]',
  ),
  'workflows/items.yaml': `steps:
  each: {parallel: {in: [a, b], as: n, key: "\${n}", result: got, steps: {rounds: {for: {in: [1, 2], as: k, steps: {
    copy: {call: copy.all, args: {id: "items-\${n}\${k}", at: {"1": "?fails=1"}}, retry: {delay: 0}}}}}}}}`,
  'workflows/hurried.yaml': workflow('{call: copy.hurried, retry: {delay: 0}, result: got}'),
  'workflows/stale.yaml': workflow(
    '{call: copy.stale, args: {id: stale}, silence: 1s, retry: {attempts: 99, delay: 0}, result: got}',
  ),
  'workflows/alive.yaml': workflow('{call: copy.alive, silence: 2s, result: got}'),
  'workflows/rows.yaml': workflow('{call: copy.rows, result: got}'),
  'workflows/large.yaml': workflow('{call: copy.large, result: got}'),
};
const env = { KEY: 'a-very-secret-key' };

let site, service;
beforeAll(async () => {
  site = (await Site.create('embedded')).write(FILES);
  service = await startService(site, [], { env });
});
afterAll(() => site.close());

const ended = async (id) => (await service.sdk.waitAll([id]))[0];
const run = (workflow, id, inputs = { at: {} }) => service.sdk.start(workflow, inputs, { id }).then(() => ended(id));
const shown = async (id) => (await service.sdk.call('runs.steps', { run: id })).stepProgress;
const counts = (id) => [0, 1, 2].map((part) => site.witness.count(`${id}-${part}`));

test.concurrent('a retry goes on from the last progress, with its digits, and a result ends it', async () => {
  const { output } = await run('retried', 'retried');
  expect([output.next, String(output.big), counts('retried')]).toEqual([2, String(2n ** 70n), [1, 1, 2]]);
  expect(await shown('retried')).toEqual([]);
});

test.concurrent('each item and each round has its own', async () => {
  expect((await run('items', 'items')).status).toBe('completed');
  for (const id of ['a1', 'a2', 'b1', 'b2']) expect(counts(`items-${id}`)).toEqual([1, 2, 1]);
});

test.concurrent('a failed step shows its progress, and its replay has a new key and starts afresh', async () => {
  expect((await run('plain', 'failed', { at: { 2: '?fails=1' } })).status).toBe('failed');
  expect(await shown('failed')).toMatchObject([{ path: 'copy', item: null, attempt: 1, value: { next: 2 } }]);
  expect((await site.cli('show', 'failed')).stdout).toMatch(
    /Progress\s+copy .*\{"next":2,"big":1180591620717411303424\}/,
  );
  await service.sdk.replay('failed');
  expect([(await ended('failed')).status, counts('failed'), await shown('failed')]).toEqual([
    'completed',
    [2, 2, 2],
    [],
  ]);
});

test.concurrent.for([
  ['same', undefined, [1, 1, 2]],
  ['other', workflow(copy(), 'name: plain'), [2, 2, 2]],
])('the replay of a cancelled call goes on from it only with the same arguments: %s', async ([id, source, calls]) => {
  await service.sdk.start('plain', { at: { 2: `?hold=${id}` } }, { id });
  await until(() => site.witness.count(`${id}-2`) > 0);
  await service.sdk.cancel(id);
  await ended(id);
  site.witness.open(id);
  await service.sdk.call('runs.replay', { run: id, source });
  expect([(await ended(id)).status, counts(id)]).toEqual(['completed', calls]);
});

test.concurrent('the last of many values that nobody awaits is stored before the retry', async () => {
  expect((await run('hurried', 'hurried')).output).toBe(1000);
});

test.concurrent('silence times an attempt out, and progress without a value prevents that', async () => {
  const [silent, alive] = await Promise.all([run('silent', 'silent'), run('alive', 'alive')]);
  expect(silent.error).toMatchObject({ code: 'timeout', message: 'the step reported no progress for 2s' });
  expect(alive.output).toBe('alive');
});

test.concurrent('an attempt that has been replaced stores nothing', async () => {
  await service.sdk.start('stale', {}, { id: 'stale' });
  await until(() => site.witness.count('stale-second') > 0);
  site.witness.open('stale-first');
  await until(() => site.witness.count('stale-refused') > 0);
  expect(await shown('stale')).toMatchObject([{ value: 1 }]);
  await service.sdk.cancel('stale');
});

test.concurrent('a secret in it is masked, and a large one is refused, as is that of a generator', async () => {
  await run('secret', 'secret');
  expect(await shown('secret')).toMatchObject([{ value: { extra: '***' } }]);
  expect((await run('large', 'large')).error.message).toBe('the progress cannot be kept: it is over 64 KiB');
  expect((await run('rows', 'rows')).error.message).toContain('gives rows cannot store progress');
});

test('a crash repeats only the part that was under way', async () => {
  await service.sdk.start('plain', { at: { 2: '?hold=crash' } }, { id: 'crash' });
  await until(() => site.witness.count('crash-2') > 0);
  await service.crash();
  site.witness.open('crash');
  expect([(await site.finished('crash')).output.next, counts('crash')]).toEqual([2, [1, 1, 2]]);
});
