import { expect, test } from 'vitest';
import { run } from './support.js';

const WORKFLOW = `attributes: {customer: "\${args.customer}"}
steps:
  label: {call: attributes.set, args: {values: {carrier: "\${args.carrier}"}}}
  done: {return: 1}`;

test('attributes need no mock, and are checked as an engine checks them', async () => {
  const { problems, count } = await run(
    WORKFLOW,
    `
- {name: plain, inputs: {customer: 42, carrier: dhl}, expect: {output: 1}}
- {name: list, inputs: {customer: 42, carrier: [dhl]}, expect: {output: 1}}`,
  );
  expect([count, problems]).toEqual([2, { list: expect.stringContaining('the attribute "carrier" must be text') }]);
  const { faults } = await run(WORKFLOW, '\n- {name: header, inputs: {customer: [42], carrier: dhl}}');
  expect(faults).toContain('the attribute "customer" must be text');
});
