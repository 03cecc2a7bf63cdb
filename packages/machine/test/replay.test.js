import fc from 'fast-check';
import { expect, test } from 'vitest';
import { State } from '../src/index.ts';
import { ledgerOf, replayOf } from './ledger.js';
import { compileOrThrow, simulate } from './simulator.js';

const MOST_REPLAYS = 400;
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

/** A shape is made into steps afterwards, so that each call has a key of its own place. */
function shapes(depth, policies) {
  const call = fc.record({ kind: fc.constant('call'), ms: fc.nat(9) });
  const list = (shape) => fc.array(shape, { minLength: 1, maxLength: 2 });
  if (depth === 0) return list(call);
  const nesting = fc.record({
    kind: fc.constantFrom('for', 'fan-out', 'fan-out', 'branches', 'try', 'block'),
    body: shapes(depth - 1, policies),
    concurrencyLimit: fc.constantFrom(1, 2, 9),
    onError: fc.constantFrom(...policies),
    timeout: maybe(fc.constant('1h')),
    isLocked: fc.boolean(),
  });
  return list(fc.oneof(call, { weight: 3, arbitrary: nesting }));
}

function toSteps(list, place, depth = 0, needs = []) {
  const steps = list.flatMap(({ kind, ms, body, timeout, isLocked, ...policy }, at) => {
    const [name, own, here] = [`s${at}`, `v${depth}`, `${place}/${at}`];
    if (kind === 'call') {
      return [
        [name, { call: 't.do', args: { k: here, v: here, ms, needs }, result: `r${depth}` }],
        [`${name}-keep`, { assign: { _: `\${array.push(kept, r${depth})}` } }],
      ];
    }
    const inner = (suffix) => toSteps(body, here + suffix, depth + 1, isLocked ? [...needs, here] : needs);
    const each = { in: [0, 1, 2], as: own, steps: inner(`-\${${own}}`) };
    const fork = { ...policy, shared: ['kept'] };
    const step = {
      for: { for: each },
      'fan-out': { parallel: { ...fork, ...each } },
      branches: { parallel: { ...fork, branches: [inner('a'), inner('b')] } },
      try: { try: { steps: inner('') }, finally: { steps: { note: { assign: { [own]: 0 } } } } },
      block: { steps: inner('') },
    }[kind];
    return [[name, { ...step, timeout, lock: isLocked ? here : undefined }]];
  });
  return Object.fromEntries(steps);
}

const reload = (state) => new State().apply([state.takeSnapshot()]);

function checkReplays(policies, check) {
  let replays = 0;
  const property = fc.property(
    shapes(3, policies),
    fc.array(fc.nat(), { minLength: 1, maxLength: 6 }),
    (list, picks) => {
      const file = {
        steps: { init: { assign: { kept: [] } }, ...toSteps(list, ''), done: { return: '${list.sort(kept)}' } },
      };
      const program = compileOrThrow(JSON.stringify(file));
      const clean = simulate(program);
      // Each replay follows the mending of one broken call.
      const broken = picks.map((pick) => clean.succeeded[pick % clean.succeeded.length]);
      let rounds = 0;
      const afterEnd = ({ status }, run) => {
        const parked = ledgerOf(run.commands).filter(({ parkedJson }) => parkedJson);
        if ((status === 'completed' && parked.length === 0) || ++rounds > MOST_REPLAYS) return undefined;
        broken.shift();
        return replayOf(run);
      };
      const replayed = simulate(program, { isDown: (key) => broken.includes(key), afterEnd, between: reload });
      expect(replayed.succeeded.toSorted()).toEqual(clean.succeeded.toSorted());
      expect(ledgerOf(replayed.commands).filter(({ state }) => state !== 'completed')).toEqual([]);
      expect(replayed.calls.filter(({ needs, locks }) => needs.some((key) => !locks.includes(key)))).toEqual([]);
      check(replayed, clean);
      replays += rounds;
    },
  );
  fc.assert(property, { seed: 37, numRuns: 150 });
  expect(replays).toBeGreaterThan(300);
}

test('a run that is replayed until it completes does each call once, and gives what a clean run gives', () =>
  checkReplays(['stop', 'continue'], (replayed, clean) => expect(replayed.output).toEqual(clean.output)));

test('so does one that went past its failures, but for its output', () =>
  checkReplays(['stop', 'continue', 'ignore'], ({ status, state }, { output }) =>
    expect([status, state.variables.get(0, 'kept').toSorted()]).toEqual(['completed', output.toSorted()]),
  ));

test.each([undefined, 'held'])(
  'a call whose result did not fit the variables is not repeated by a replay (lock: %s)',
  (lock) => {
    const steps = {
      fill: { assign: { filler: 'x'.repeat(600) } },
      around: {
        steps: { charge: { call: 't.do', args: { k: 'charge', v: 'y'.repeat(600) }, result: 'receipt', lock } },
      },
      done: { return: '${receipt.length}' },
    };
    const program = compileOrThrow(JSON.stringify({ steps }));
    const failed = simulate(program, { limits: { variablesBytes: 1000 } });
    expect([failed.failure.code, failed.succeeded]).toEqual(['limit', ['charge']]);
    expect(failed.failure.message).toMatch(/variablesBytes.*--rewind/);
    const { output, calls } = simulate(program, {
      from: { state: failed.state, event: replayOf({ ...failed, program }) },
    });
    expect([output, calls]).toEqual([600, []]);
  },
);

test.each([undefined, '${got}'])(
  'an item whose result did not fit in the list has it after a replay (yield: %s)',
  (given) => {
    const charge = { call: 't.do', args: { k: '${n}', v: 'y'.repeat(300) }, result: 'got' };
    const parallel = {
      in: ['a', 'b', 'c', 'd', 'e'],
      as: 'n',
      concurrencyLimit: 1,
      result: 'all',
      yield: given,
      steps: { charge },
    };
    const program = compileOrThrow(JSON.stringify({ steps: { each: { parallel }, done: { return: '${all}' } } }));
    for (let variablesBytes = 700; variablesBytes < 1700; variablesBytes += 50) {
      const failed = simulate(program, { limits: { variablesBytes } });
      expect(failed.failure.code).toBe('limit');
      const { output, succeeded } = simulate(program, {
        from: { state: failed.state, event: replayOf({ ...failed, program }) },
      });
      expect(output).toEqual(Array(5).fill('y'.repeat(300)));
      expect([...failed.succeeded, ...succeeded]).toEqual(['a', 'b', 'c', 'd', 'e']);
    }
  },
);
