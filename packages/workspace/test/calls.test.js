// What `validate` knows of the actions and the workflows that a file calls.
import { expect, test } from 'vitest';
import { loadSettings, Workspace } from '../src/index.ts';
import { folderWith } from './support.js';

const FLEET = { STEPWELL_DATABASE_URL: 'postgres://127.0.0.1:1/none' };
const FILES = {
  'stepwell.yaml': 'remoteActions: [billing.charge, gpu.*, shop.print]',
  'actions/shop.mjs': `throw new Error('it ran');
export const ship = () => 1, pack = () => 2;
export const { weigh, size: measure } = tools;
function helper() {}
export * from '../lib/more.mjs';`,
  'lib/more.mjs': 'export function label() {}',
  'actions/typed.ts': 'export const send: Action<A, B> = defineAction<A, B>({ run }), undo: Undo = () => 1;',
  'actions/old.js': 'module.exports = { first: () => 1, second() {} };',
  'actions/open.js': `module.exports = require('kit');`,
  'workflows/invoice.yaml': `args: {customer: {type: string, required: true}, copies: {type: integer, default: 1}}
steps: {a: {return: 1}}`,
  'workflows/any.yaml': 'steps: {a: {return: 1}}',
  'workflows/draft.yaml': 'name: broken\nsteps: [',
};

async function check(step, { isStrict = true, env = FLEET } = {}) {
  const workspace = new Workspace(loadSettings({ workspace: folderWith(FILES) }, env), isStrict);
  const { definition, report } = await workspace.compile('w.yaml', `steps:\n  a: ${step}`);
  return { isValid: definition !== undefined, report };
}
const child = (args) => `{call: workflow.run, args: {${args}}}`;
const tool = (keys) => `{call: agent.run, args: {prompt: Go}, tools: {bill: {${keys}}}}`;

test.each([
  ...['ship', 'pack', 'weigh', 'measure', 'label', 'print'].map((name) => `{call: shop.${name}}`),
  ...['typed.send', 'typed.undo', 'old.second', 'open.any', 'billing.charge', 'gpu.any'].map(
    (name) => `{call: ${name}}`,
  ),
  '{call: shop.ship, silence: 1m}',
  child('name: invoice, inputs: {customer: "${run.id}", copies: 2}'),
  child('name: invoice, inputs: "${args}"'),
  child('name: "${run.id}"'),
  child('name: any, inputs: {what: ever}'),
  child('name: broken'),
  tool('workflow: invoice, args: {copies: 2}'),
  tool('workflow: invoice, parameters: {who: {}}, args: {customer: "${input.who}"}'),
])('valid: %s', async (step) => {
  expect(await check(step)).toEqual({ isValid: true, report: '' });
});

test.each([
  ['{call: shop.shipp}', /no action "shop.shipp".*"shop.ship"/s],
  ['{call: shop.helper}', /no action "shop.helper"/],
  ['{call: typed.sned}', /"typed.send"/],
  ['{call: old.third}', /no action "old.third"/],
  ['{call: shpo.ship}', /"shop.ship"/],
  ['{call: billing.chrage}', /"billing.charge"/],
  ['{call: mail.out}', /remoteActions/],
  ['{call: sys.log, silence: 1m}', /sys.log reports no progress/],
  [child('name: invoce'), /2:40: there is no workflow "invoce".*"invoice"/s],
  [child('name: invoice, inputs: {customer: a, copis: 1}'), /invoice has no input "copis".*"copies"/s],
  [child('name: invoice'), /"customer" is required/],
  [child('name: invoice, inputs: {customer: a, copies: two}'), /"copies" must be a whole number/],
  [tool('workflow: invoce'), /there is no workflow "invoce".*"invoice"/s],
  [tool('workflow: invoice, args: {copis: 1}'), /invoice has no input "copis"/],
  [tool('workflow: invoice, parameters: {copies: {}}'), /"customer" is required/],
  [tool('workflow: invoice, parameters: {customer: {}, copis: {}}'), /invoice does not take "copis".*"copies"/s],
])('a fault: %s', async (step, report) => {
  expect(await check(step)).toEqual({ isValid: false, report: expect.stringMatching(report) });
});

test('a run on a fleet only warns of a module that is not here', async () => {
  expect(await check('{call: shpo.ship}', { isStrict: false })).toEqual({
    isValid: true,
    report: expect.stringMatching(/warning: .*waits for a worker.*"shop.ship"/s),
  });
});
