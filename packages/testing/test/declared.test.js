// What a workflow declares holds in its tests too.
import { expect, test } from 'vitest';
import { run } from './support.js';

const WORKFLOW = `args: {name: {default: paid}, give: {default: 1}}
signals: {paid: {properties: {cents: {type: integer}, currency: {default: EUR}}}}
output: {properties: {n: {type: integer}, ok: {default: true}}}
steps:
  wait: {call: signal.wait, args: {name: "\${args.name}"}, result: paid}
  each: {parallel: {in: [1], as: n, onError: ignore, steps: {done: {return: {n: "\${args.give}", paid: "\${paid}"}}}}}
  none: {return: {}}`;

test('a signal that the workflow would refuse is a fault of the test', async () => {
  const { faults } = await run(WORKFLOW, '\n  - {name: a, signals: [{name: payd}, {name: paid, payload: {cents: x}}]}');
  expect(faults).toContain('w has no signal "payd"; did you mean "paid"?');
  expect(faults).toContain('"cents" in the payload of "paid" must be a whole number, but is "x"');
});

test('defaults are filled in, and a wrong output or an undeclared wait fails the run', async () => {
  const signals = 'signals: [{name: paid, payload: {}}]';
  const { count, faults, problems } = await run(
    WORKFLOW,
    `
  - {name: defaults, ${signals}, expect: {output: {n: 1, ok: true, paid: {currency: EUR}}}}
  - {name: output, inputs: {give: x}, ${signals}, expect: {error: {code: invalid_output}}}
  - {name: wait, inputs: {name: other}, expect: {error: {code: invalid_arguments}}}`,
  );
  expect({ count, faults, problems }).toEqual({ count: 3, faults: '', problems: {} });
});
