// `stepwell types`, and what the compiler makes of the SDK with its declarations.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { test } from '../support/fixtures.js';
import { ROOT } from '../support/site.js';

const FILES = {
  'package.json': '{"type": "module"}',
  'workflows/order.yaml': `description: "*/ export const leaked: Missing; /*\\u2028@ts-nocheck"
args:
  lines: {required: true, items: {required: [sku], properties: {sku: {type: string}, n: {type: integer, default: 1}}}}
  speed: {enum: [slow, "fa\\"st"]}
  "odd: name": {type: file}
signals:
  paid: {anyOf: [{properties: {kind: {const: card, required: true}, last4: {type: string, required: true}}}, {type: integer}]}
  hurry: {type: "null"}
output:
  required: [total, id]
  properties: {total: {type: number, minimum: 0, maximum: 1000}, id: {type: integer}, note: {type: string}, tags: {default: [], items: {type: string}}}
steps: {a: {return: {total: 1, id: 1}}}`,
  'workflows/team/plain.yaml': 'steps: {a: {call: signal.wait, args: {name: go}}}',
  'workflows/job.yaml': 'params: [{name: env, type: enum, options: [dev]}]\nsteps: [{name: a, run: x}]',
  'workflows/graph.yaml': 'inputs: [{name: n, required: true}]\nsteps: [{id: a, type: shell, shell: {command: x}}]',
  'calls.ts': `import { type OutputOf, type Run, type RunId, Stepwell } from 'stepwell/sdk';
type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
const sdk = new Stepwell();
declare const stored: string;
interface Line { sku: string }
declare const lines: readonly Line[];

const run = await sdk.start('order', { lines, speed: 'fa"st', 'odd: name': await sdk.upload('a') }, { id: 'a' });
const wide: Run = run;
const output = await sdk.result(run.id);
true satisfies Same<typeof output, { total: number; id: number | bigint; note?: string; tags: string[] }>;
const [one] = await sdk.startMany('order', [{ inputs: { lines: [{ sku: 'a', n: 2n }] } }]);
const [ended] = await sdk.waitAll([one.id]);
true satisfies Same<typeof ended.output, OutputOf<'order'> | null>;
(await sdk.get(stored as RunId<'order'>)).output?.total.toFixed();
const unknown = await sdk.result(stored);
true satisfies Same<typeof unknown, unknown>;
(await sdk.result<number>(stored)).toFixed();
await sdk.signal(run.id, 'paid', { kind: 'card', last4: '1' });
await sdk.signal(run.id, 'hurry');
await sdk.signal(stored, 'paid', 5);
await sdk.signal((await sdk.start('plain')).id, 'go', { any: 'thing' });
await sdk.result((await sdk.signalOrStart('order', 'a', 'paid', 5, { inputs: { lines } })).id).then(({ total }) => total);
await sdk.signalOrStart('plain', 'a', 'go');
await sdk.start('graph', { n: [], more: 1 });
await sdk.start('job', { env: null });
${[
  "sdk.start('ordr', { lines })",
  "sdk.start('order')",
  "sdk.start('order', { lines, sped: 'slow' })",
  "sdk.start('order', { lines: [{ sku: 1 }] })",
  "sdk.start('order', { lines: [{ sku: 'a', m: 1 }] })",
  "sdk.start('job', { env: 'prod' })",
  "sdk.start('graph', {})",
  "sdk.startMany('order', [{ id: 'a' }])",
  "sdk.signal(run.id, 'go')",
  "sdk.signal(run.id, 'paid')",
  "sdk.signal(run.id, 'paid', { kind: 'card' })",
  "sdk.signal(run.id, 'hurry', 1)",
  "sdk.signal(stored, 'payd', 5)",
  "sdk.signal(stored, 'paid', 'five')",
  "sdk.signalOrStart('order', 'a', 'paid', 5)",
  "sdk.signalOrStart('plain', 'a', 'paid', 5)",
  "sdk.unpause('ordr')",
  'output.totl',
]
  .map((call) => `// @ts-expect-error\n${call};`)
  .join('\n')}`,
};

test('the declarations check each call, and --check says when they are stale', async ({ open }) => {
  const site = (await open('embedded')).write(FILES);
  const file = path.join(site.dir, 'stepwell-types.d.ts');
  fs.mkdirSync(path.join(site.dir, 'node_modules'));
  fs.symlinkSync(ROOT, path.join(site.dir, 'node_modules/stepwell'));
  expect(await site.cli('types')).toMatchObject({ exitCode: 0, stdout: 'Wrote stepwell-types.d.ts' });
  const options = ['--noEmit', '--strict', '--module', 'nodenext', 'calls.ts', file];
  const compiled = await execa(path.join(ROOT, 'node_modules/.bin/tsc'), options, { cwd: site.dir, reject: false });
  expect(compiled).toMatchObject({ stdout: '', exitCode: 0 });

  const written = fs.readFileSync(file, 'utf8').replaceAll('\n', '\r\n');
  fs.writeFileSync(file, written);
  expect((await site.cli('types', '--check')).exitCode).toBe(0);
  expect(await site.cli('types', '--out', 'calls.ts')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('is left alone'),
  });
  expect(await site.write({ 'workflows/new.yaml': 'steps: {a: {}}' }).cli('types', '--check')).toMatchObject({
    exitCode: 1,
    stderr: 'stepwell-types.d.ts does not match the workflows.\nTo write it: stepwell types',
  });
  expect(await site.write({ 'workflows/new.yaml': 'stps: {}' }).cli('types')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('unknown key "stps"'),
  });
  expect(fs.readFileSync(file, 'utf8')).toBe(written);
});
