import { describe, expect, test } from 'vitest';
import { replayOf } from './ledger.js';
import { restarting } from './restarts.js';
import { compileOrThrow, simulate } from './simulator.js';

const run = (text, options) => simulate(compileOrThrow(text), { between: restarting(3), ...options });
const startsOf = ({ calls }) => calls.map(({ k, at }) => `${k}@${at}`);
const call = (k, more = '') => `call: t.do, args: {k: ${k}, ms: 10${more && `, ${more}`}}`;
const both = (first, second, more = '') =>
  `steps: {p: {parallel: {${more}branches: [{a: {${first}}}, {b: {${second}}}]}}}`;

describe('a lock', () => {
  test('is held through retries and `finally`, and its wait is not part of the timeout', () => {
    const first = `lock: k, try: {${call('a', 'fails: 1')}, retry: {delay: 5ms}}, finally: {${call('tidy')}}`;
    const result = run(both(first, `lock: k, timeout: 15ms, steps: {c: {${call('b')}}}`));
    expect([result.status, startsOf(result)]).toEqual(['completed', ['a@0', 'a@15', 'tidy@25', 'b@35']]);
  });

  test.each([
    ['a failure', `try: {lock: k, ${call('a', 'fails: true')}}, except: {}`],
    ['a timeout', `try: {lock: k, timeout: 10ms, steps: {c: {call: t.do, args: {ms: 99}}}}, except: {}`],
    ['a jump', `for: {in: [1], as: n, steps: {c: {lock: k, steps: {d: {${call('a')}, next: break}}}}}`],
  ])('is given up after %s', (_, first) => {
    expect(
      startsOf(run(both(first, `steps: {c: {call: t.do, args: {ms: 1}}, d: {lock: k, ${call('b')}}}`))).at(-1),
    ).toBe('b@10');
  });

  test('that is not free in time raises `timeout`, which a retry of the step waits out', () => {
    const waiting = (more) =>
      both(
        `lock: k, ${call('a')}`,
        `lock: {key: k, timeout: 4ms}, ${more}steps: {c: {${call('b')}}}`,
        'onError: continue, ',
      );
    expect(run(waiting('')).failure.message).toMatch(/at b: locked/);
    expect(startsOf(run(waiting('retry: {delay: 0}, ')))).toEqual(['a@0', 'b@10']);
  });

  test.each([0, 5, 15, 25])('is given up by a cancel at %i ms, and taken again by the replay', (cancelAt) => {
    const block = (k) => `lock: k, steps: {c: {${call(`${k}1`)}}, d: {${call(`${k}2`)}}}`;
    const afterEnd = ({ status }, run) => (status === 'cancelled' ? replayOf(run) : undefined);
    const { succeeded, peak } = run(both(block('a'), block('b')), { cancelAt, afterEnd });
    expect([succeeded.toSorted(), peak]).toEqual([['a1', 'a2', 'b1', 'b2'], 1]);
  });

  test('needs a key that is text', () => {
    expect(run('steps: {a: {lock: "${args.absent}", return: 1}}').failure).toMatchObject({
      step: 'a',
      message: expect.stringMatching(/lock's "key" must be text/),
    });
  });
});

test("a throttle on a block is a turn for each attempt, and the calls inside share only the key's pauses", () => {
  const { calls, commands } = run(
    `steps: {a: {throttle: {key: "k\${1}", rate: 10/s}, retry: {delay: 0}, steps: {b: {${call('b', 'fails: true')}}}}}`,
  );
  expect(calls.map(({ at }) => at)).toEqual([100, 210, 320]);
  expect(commands.find(({ kind }) => kind === 'call').throttle).toEqual({ key: 'k1', intervalMs: 0 });
});

test('a throttle beside `try` gives each retry a turn', () => {
  const { commands } = run(
    `steps: {a: {throttle: {key: k, rate: 0.5/min}, retry: 2, try: {${call('a')}}, except: {}}}`,
  );
  expect(commands.find(({ kind }) => kind === 'call').throttle).toEqual({ key: 'k', intervalMs: 120_000 });
});

test('a replay is refused where a corrected file would have it go on inside a lock that it never took', () => {
  const file = (lock) => compileOrThrow(`steps: {a: {${lock}steps: {b: {${call('b', 'fails: true')}}}}}`);
  for (const before of ['', 'lock: old, ']) {
    const { state, commands } = simulate(file(before));
    expect(() => replayOf({ program: file('lock: new, '), state, commands })).toThrow(/gives a new lock/);
  }
});
