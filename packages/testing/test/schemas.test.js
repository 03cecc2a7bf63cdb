import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { run } from './support.js';

const { resolve } = createRequire(import.meta.url);
const WORKFLOW =
  'steps: {pay: {call: shop.charge, args: {cents: "${args.cents}"}, result: got}, done: {return: "${got}"}}';
const SHOP = `import { defineAction } from '${resolve('@stepwell/sdk/define-action')}';
import { z } from '${resolve('zod')}';
export const charge = defineAction({
  args: z.object({ cents: z.int() }),
  result: z.object({ receipt: z.string() }),
  run: ({ cents }) => ({ receipt: cents > 0 ? new Date(0) : 1, extra: true }),
});`;
const mocked = (name, cents, answer, expected = '{}') =>
  `\n- {name: ${name}, inputs: {cents: ${cents}}, mocks: [{step: pay, ${answer}}], expect: ${expected}}`;

test("a mocked call and its result meet the action's schemas", async () => {
  const { problems, count } = await run(
    WORKFLOW,
    [
      mocked('sound', 5, 'result: {receipt: r}'),
      mocked(
        'arguments',
        '"5"',
        'result: {receipt: r}',
        '{error: {code: invalid_arguments, message: {$contains: cents}}}',
      ),
      mocked('result', 5, 'result: {reciept: r}'),
      mocked('real', 5, 'real: true', '{output: {receipt: "1970-01-01T00:00:00.000Z", extra: true}}'),
      mocked('wrong', 0, 'real: true', '{error: {code: invalid_result}}'),
    ].join(''),
    { 'actions/shop.ts': SHOP },
  );
  expect([count, problems]).toEqual([
    5,
    { result: expect.stringMatching(/:5:\d+: this mock's result does not fit the schema of shop.charge: "receipt"/) },
  ]);
});

test.each([
  ['without schemas is not loaded', 'export const charge = () => 1;', /^(?!.*warning)/s],
  [
    'that cannot be loaded gives a warning',
    'export const charge = defineAction({});',
    /mocks of shop.charge are not checked: .*no key/,
  ],
])('a module %s', async (_, code, said) => {
  const files = { 'actions/shop.js': `throw new Error('no key'); ${code}` };
  const { problems, summary } = await run(WORKFLOW, mocked('sound', 5, 'result: 1'), files);
  expect([problems, summary]).toEqual([{}, expect.stringMatching(said)]);
});
