// A worker's code changes as a whole. The cases of the first suite share one service, and build on each other.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { servers } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { Site } from '../support/site.js';
import { until } from '../support/until.js';

/** Longer than a worker takes to notice an edit. */
const NOTICE_MS = 1200;
const calling = (action) => `steps: {ask: {call: ${action}, args: "\${args}", result: got}, done: {return: "\${got}"}}`;
const ACTIONS = ['shop.price', 'shop.late', 'typed.price', 'typed.late', 'old.price', 'old.late'];
const gate = 'await fetch("@WITNESS@/late?hold=late");';

/** Each kind of module and of import. Every value is the version's number. */
const codeOf = (n) => ({
  'lib/rate.mjs': `export { rate } from './deep.js';`,
  'lib/deep.js': `export const rate = ${n};`,
  'lib/tax.cjs': `exports.tax = require('./table.json').n; exports.later = () => require('./lazy.cjs');`,
  'lib/lazy.cjs': `module.exports = ${n};`,
  'lib/table.json': `{"n": ${n}}`,
  'lib/made.cjs': `module.exports = ${n};`,
  'lib/late.mjs': `export default ${n};`,
  'lib/plugins/a.mjs': `export default ${n};`,
  'lib/even.ts': `import { odd } from './odd.js'; export const even = (k: number): number => (k ? odd(k - 1) : ${n});`,
  'lib/odd.ts': `import { even } from './even'; await 0; export const odd = (k: number): number => even(k - 1);`,
  'lib/slow.ts': `export const slow: number = ${n};`,
  'actions/shop.mjs': `import { rate } from '../lib/rate.mjs'; import { tax } from '../lib/tax.cjs';
import table from '../lib/table.json' with { type: 'json' }; import { pool } from '../lib/pool.mjs';
import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);
export const price = () => [${n}, rate, tax, table.n, require('../lib/made.cjs')], opened = () => pool;
export async function late({ name }) { ${gate}
  return [${n}, (await import('../lib/late.mjs')).default, (await import(\`../lib/plugins/\${name}.mjs\`)).default]; }`,
  'actions/typed.ts': `import { rate } from '../lib/rate.mjs'; import { even } from '../lib/even.ts'; import taxes from '../lib/tax.cjs';
import table from '../lib/table.json'; import kit from 'kit'; import '../lib/kit-user.ts';
export const price = (): number[] => [kit(${n}), rate, even(2), taxes.tax, table.n];
export async function late(): Promise<number[]> { ${gate} return [${n}, (await import('../lib/slow')).slow]; }`,
  'actions/old.js': `const { tax, later } = require('../lib/tax.cjs');
module.exports = { price: () => [${n}, tax], async late() { ${gate} return [${n}, later()]; } };`,
});
const FILES = {
  ...codeOf(1),
  'lib/pool.mjs': 'export const pool = Math.random();',
  'lib/kit-user.ts': `import kit from 'kit'; kit(0);`,
  'node_modules/kit/package.json': '{"version": "1.0.0"}',
  'node_modules/kit/index.js': 'module.exports = (n) => n;',
  'actions/gpu.mjs': 'throw new Error("no GPU here"); export const render = () => 1;',
  'actions/program.mjs': 'process.exit(3);',
  ...Object.fromEntries([...ACTIONS, 'shop.opened'].map((action) => [`workflows/${action}.yaml`, calling(action)])),
};

const versionsIn = (outputs) => [...new Set(outputs.flat())];

function rigFor(site, { sdk }) {
  const start = (workflow) => sdk.start(workflow, { name: 'a' });
  const call = async (workflow) => sdk.result((await start(workflow)).id);
  const prices = () => Promise.all(ACTIONS.filter((name) => name.endsWith('price')).map(call));
  const faults = async () =>
    Object.fromEntries((await sdk.call('workflows.faults')).data.map((one) => [one.file, one.report]));
  /** Every answer on the way is of one version. */
  const reaches = (n) =>
    until(async () => {
      const outputs = await prices();
      for (const output of outputs) expect(versionsIn(output)).toHaveLength(1);
      return String(versionsIn(outputs)) === String(n);
    }, `version ${n} is in force`);
  const remove = (file) => fs.rmSync(path.join(site.dir, file));
  return { sdk, start, call, prices, faults, reaches, remove };
}

describe('a worker that reloads', () => {
  let site, service, rig;
  beforeAll(async () => {
    site = (await Site.create(servers ? 'postgres' : 'embedded', servers)).write(FILES);
    service = await startService(site);
    rig = rigFor(site, service);
  });
  afterAll(() => site.close());

  test('reports a file that it could never load, and runs the others', async () => {
    expect(versionsIn(await rig.prices())).toEqual([1]);
    await until(async () => (await rig.faults())['actions/gpu.mjs']);
    expect(await rig.faults()).toEqual({
      'actions/gpu.mjs': expect.stringMatching(/cannot be loaded: Error: no GPU here$/),
    });
  });

  test('takes an action and all its imports together, while an attempt keeps what it began with', async () => {
    const pool = await rig.call('shop.opened');
    const begun = await Promise.all(ACTIONS.filter((name) => name.endsWith('late')).map(rig.start));
    await until(() => site.witness.count('late') === 3);
    site.write(codeOf(2));
    await rig.reaches(2);
    site.witness.open('late');
    expect(await Promise.all(begun.map(({ id }) => rig.sdk.result(id)))).toEqual([
      [1, 1, 1],
      [1, 1],
      [1, 1],
    ]);
    expect(await Promise.all(['shop.late', 'typed.late', 'old.late'].map(rig.call))).toEqual([
      [2, 2, 2],
      [2, 2],
      [2, 2],
    ]);
    expect(await rig.call('shop.opened')).toBe(pool);
  });

  test('keeps all of the last good code while one file does not load', async () => {
    site.write({ ...codeOf(3), 'lib/even.ts': 'export const even = (' });
    await until(async () => (await rig.faults())['actions/typed.ts']);
    expect((await rig.faults())['actions/typed.ts']).toMatch(/even\.ts:1.*keeps all of its last good code/s);
    expect(service.child.said).toContain('typed.ts cannot be loaded');
    expect(versionsIn(await rig.prices())).toEqual([2]);
    site.write({ ...codeOf(3), 'lib/deep.js': '\nexport const rate = 1 1;' });
    await until(async () => (await rig.faults())['actions/shop.mjs']?.includes('lib/deep.js:2'));
    site.write(codeOf(3));
    await rig.reaches(3);
    await until(async () => !(await rig.faults())['actions/typed.ts']);
  });

  test('takes a version once the package that it lacked is installed', async () => {
    site.write({ ...codeOf(4), 'lib/deep.js': `export { rate } from 'rates';` });
    await until(async () => (await rig.faults())['actions/shop.mjs']?.includes('rates'));
    site.write({
      'node_modules/rates/package.json': '{"version": "1.0.0"}',
      'node_modules/rates/index.js': 'exports.rate = 4;',
    });
    await rig.reaches(4);
  });

  test('waits for git to end a checkout', async () => {
    const { 'actions/shop.mjs': first, ...rest } = codeOf(5);
    site.write({ '.git/index.lock': '', 'actions/shop.mjs': first });
    await sleep(NOTICE_MS);
    expect(versionsIn(await rig.prices())).toEqual([4]);
    site.write(rest);
    rig.remove('.git/index.lock');
    await rig.reaches(5);
  });

  test('does not run new code with a package that has changed under it', async () => {
    site.write({ ...codeOf(6), 'node_modules/kit/package.json': '{"version": "2.0.0"}' });
    const report = await until(async () => (await rig.faults())['node_modules/kit']);
    expect(report).toContain('has changed from 1.0.0 to 2.0.0, which takes a restart');
    expect(versionsIn(await rig.prices())).toEqual([5]);
  });
});

test('without reloading, a worker keeps the code that it started with, and tries again a file that failed to load', async ({
  onTestFinished,
}) => {
  const site = (await Site.create(servers ? 'postgres' : 'embedded', servers)).write({
    ...FILES,
    'stepwell.yaml': 'reload: false',
    'actions/connects.mjs': `import '../lib/opens.mjs'; import { late } from '../lib/getter.mjs'; import '../lib/link.mjs'; export const get = late;`,
    'lib/getter.mjs': `export const late = async () => (await import('./link.mjs')).state;`,
    'lib/link.mjs': `if (!(await fetch('@WITNESS@/boot?fails=1')).ok) throw new Error('down'); export const state = 'connected';`,
    'lib/opens.mjs': `await fetch('@WITNESS@/opened');`,
    'workflows/connects.yaml': calling('connects.get'),
  });
  onTestFinished(() => site.close());
  const rig = rigFor(site, await startService(site));
  site.write(codeOf(2)).witness.open('late');
  rig.remove('lib/late.mjs');
  await until(async () => (await rig.faults())['actions/connects.mjs']);
  expect([await rig.call('connects'), site.witness.count('opened')]).toEqual(['connected', 1]);
  await sleep(NOTICE_MS);
  expect(versionsIn(await Promise.all(ACTIONS.map(rig.call)))).toEqual([1]);
});
