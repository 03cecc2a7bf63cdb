// The kinds of module and of import that an action's code can have. One run calls them all at once.
import { expect, test } from 'vitest';
import { Site } from '../support/site.js';

const counting = (name) => `(globalThis.${name} = (globalThis.${name} ?? 0) + 1)`;
const inPackage = (name, main, text, more = {}) => ({
  [`node_modules/${name}/package.json`]: JSON.stringify({ main }),
  [`node_modules/${name}/${main}`]: text,
  ...more,
});

/** Each action's file, what its function `get` gives, and the files that it imports. */
const CASES = [
  [
    'rates.ts',
    `import type { Price } from './prices'; import { base } from '../lib/base'; export const rate = base, get = () => rate;`,
    2,
    { 'lib/base.ts': 'export const base = 2;' },
  ],
  [
    'prices.ts',
    `import { rate } from './rates'; export type Price = number; const price = 3 * rate; export const get = () => price;`,
    6,
  ],
  [
    'equals.ts',
    `import one = require('../lib/one'); export const get = () => one.n;`,
    1,
    { 'lib/one.ts': 'export = { n: 1 };' },
  ],
  [
    'made.mjs',
    `import { createRequire } from 'node:module'; import first from '../lib/once.cjs'; const load = createRequire(import.meta.url);
export const get = () => [first, load('../lib/once.cjs'), typeof load('node:os').EOL];`,
    [1, 1, 'string'],
    { 'lib/once.cjs': `module.exports = ${counting('once')};` },
  ],
  [
    'packaged.ts',
    `import { n, own } from 'source'; import { n as again } from '../lib/again.tsx'; import { own as ours } from './own';
export const get = () => [n, again, own, ours];`,
    [1, 1, 'theirs', 'ours'],
    inPackage('source', 'index.ts', `export { own } from './own'; export const n: number = ${counting('source')};`, {
      'node_modules/source/own.ts': `export const own = 'theirs';`,
      'actions/own.ts': `export const own = 'ours';`,
      'lib/again.tsx': `export { n } from 'source';`,
    }),
  ],
  ['computed.mjs', `export const get = async ({ name = 'node:os' }) => typeof (await import(name)).EOL;`, 'string'],
  ['mixed.js', `import path from 'node:path'; export const get = () => path.basename(__dirname);`, 'actions'],
  [
    'common.mjs',
    `import { seven } from '../lib/through.cjs'; import old from '../lib/old.cjs'; import '../lib/waits.js';
export const get = async () => [seven, old.isThis, old.config, await old.late(), globalThis.waited];`,
    [7, true, 'json', 'string', true],
    inPackage('plain', 'index.js', 'exports.seven = 7;', {
      'lib/through.cjs': `module.exports = require('plain');`,
      'lib/old.cjs': `const isThis = this === exports;
module.exports = { isThis, config: require('./config'), late: async () => typeof (await import('node:os')).EOL, get unset() { throw 1; } };
return;`,
      'lib/config.json': '"json"',
      'lib/config.ts': `export default 'ts';`,
      'lib/waits.js': 'globalThis.waited = await true;',
    }),
  ],
  ['windows.mjs', '\ufeffexport const other = 1, // and\r\n  get = () => 1;\r\n', 1],
];

test('every kind of module gives what it would in Node or TypeScript', async ({ onTestFinished }) => {
  const site = await Site.create('embedded');
  onTestFinished(() => site.close());
  for (const [file, text, , more] of CASES) site.write({ [`actions/${file}`]: text, ...more });
  const branches = CASES.map(([file]) => `{ask: {call: ${file.split('.')[0]}.get}}`);
  site.write({
    'w.yaml': `steps: {all: {parallel: {result: all, branches: [${branches}]}}, done: {return: "\${all}"}}`,
  });
  expect(await site.json('run', 'w.yaml')).toEqual(CASES.map(([, , result]) => result));
});
