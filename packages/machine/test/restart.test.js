import fc from 'fast-check';
import { expect, test } from 'vitest';
import { alternating, restarting } from './restarts.js';
import { compileOrThrow, simulate } from './simulator.js';

const SHARED = ['n', 'list', 'map', 'text'];
const small = (max) => fc.integer({ min: 0, max });
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

const condition = fc.constantFrom('${n % 2 == 0}', '${list.length > 2}', '${i == 1}', '${own}', true);
const retry = maybe(
  fc.record({ attempts: fc.constantFrom(2, 3), delay: fc.constantFrom(0, '7ms'), when: maybe(condition) }),
);
const timeout = maybe(fc.constantFrom('4ms', '25ms'));
const assignment = fc.constantFrom(
  { n: '${n + 1}' },
  { _: '${array.push(list, [n, i])}' },
  { list: '${list.prepend(list, own)}' },
  { _: '${array.push(list[0], "deep")}' },
  { _: '${array.set(list, 1, map)}' },
  { map: '${map.put(map, 9 - n, text)}' },
  { map: '${map.delete(map, 9)}' },
  { text: '${text + n}\u0000\ud83d' },
  { text: '${text + i}' },
  { list: '${list.slice(list, 1)}' },
);
const call = fc.record({
  call: fc.constantFrom('t.do', 't.wait'),
  args: fc.record({
    k: fc.constant('${n}/${i}/${own}'),
    v: fc.constantFrom('${n}', 3),
    ms: small(20),
    fails: fc.constantFrom(0, 0, 0, 1, true),
  }),
  result: maybe(fc.constant('n')),
  retry,
  timeout,
});

/** Steps that end: a jump goes forward, or back while a counter lasts. */
function steps(depth, repeats) {
  const jumps = ['last', ...(repeats ? ['continue'] : []), ...(repeats === 'loop' ? ['break'] : [])];
  const leaf = fc.oneof(
    { weight: 5, arbitrary: fc.record({ assign: assignment }) },
    { weight: 5, arbitrary: call },
    {
      weight: 1,
      arbitrary: fc.record({ switch: fc.tuple(fc.record({ condition, next: fc.constantFrom(...jumps) })) }),
    },
    {
      weight: 1,
      arbitrary: fc.record({ switch: fc.tuple(fc.record({ condition, raise: fc.constantFrom('${map}', 'oops') })) }),
    },
    { weight: 1, arbitrary: fc.constant({ switch: [{ condition: '${n == 3}', return: '${[n, list]}' }] }) },
  );
  const list = (step) =>
    fc
      .array(step, { minLength: 1, maxLength: 3 })
      .map((all) => ({ ...Object.fromEntries(all.map((one, at) => [`s${at}`, one])), last: null }));
  if (depth === 0) return list(leaf);

  const inner = (kind) => steps(depth - 1, kind);
  const block = fc.record({ steps: inner(repeats) });
  const fork = {
    shared: fc.constant(SHARED),
    concurrencyLimit: fc.constantFrom(1, 2, 9),
    onError: fc.constantFrom('stop', 'continue', 'ignore'),
    result: fc.constant('list'),
    yield: maybe(fc.constantFrom('${n}', '${list[9].x}')),
  };
  // Only `yield` or a call can fill a `result`.
  const fillable = (parallel) => {
    const bodies = parallel.branches ?? [parallel.steps];
    const hasCall = bodies.some((body) => Object.values(body).some((step) => step?.call));
    return parallel.yield || hasCall ? parallel : { ...parallel, result: undefined };
  };
  const items = small(3).map((count) => `\${array.range(${count})}`);
  return list(
    fc.oneof(
      leaf,
      fc.record({ for: fc.record({ in: items, as: fc.constant('n'), steps: inner('loop') }), retry, timeout }),
      fc.record({
        parallel: fc
          .record({
            ...fork,
            in: items,
            as: fc.constant('own'),
            index: fc.constant('i'),
            key: maybe(fc.constant('k${i}')),
            steps: inner('fan-out'),
          })
          .map(fillable),
        timeout,
      }),
      fc.record({
        parallel: fc.record({ ...fork, branches: fc.array(inner(undefined), { maxLength: 3 }) }).map(fillable),
        retry,
      }),
      fc.record({
        try: block,
        except: maybe(block.map((body) => ({ as: 'map', ...body }))),
        finally: maybe(fc.record({ steps: inner(repeats), timeout })),
        retry,
        timeout,
      }),
    ),
  );
}

const scenario = fc.record({
  file: fc.record({ body: steps(3), minutes: maybe(fc.constant(0.001)) }).map(({ body, minutes }) =>
    JSON.stringify({
      'timeout-minutes': minutes,
      steps: {
        init: { assign: { n: 0, list: [[], 1], map: {}, text: '', i: 0, own: null } },
        body: { try: { steps: body }, except: { as: 'map' } },
        done: { return: SHARED.map((name) => `\${${name}}`) },
      },
    }),
  ),
  cancelAt: fc.option(small(40), { nil: undefined, freq: 2 }).map((at) => (at % 3 === 0 ? at : undefined)),
  yieldEvery: fc.constantFrom(undefined, 1, 3, 10),
  snapshotEvery: fc.integer({ min: 1, max: 30 }),
});

const observed = ({ commands, failures, calls, status, outputJson, failure }) => ({
  commands,
  failures,
  calls,
  status,
  outputJson,
  failure,
});

test('storing and reloading the state between any two events changes nothing', () => {
  const statuses = new Set();
  const kinds = new Set();
  const property = fc.property(scenario, ({ file, snapshotEvery, ...options }) => {
    const program = compileOrThrow(file);
    const plain = simulate(program, options);
    expect(observed(simulate(program, { ...options, between: restarting(snapshotEvery) }))).toEqual(observed(plain));
    expect(observed(simulate(program, { ...options, between: alternating(snapshotEvery % 4) }))).toEqual(
      observed(plain),
    );
    statuses.add(plain.status);
    for (const { kind } of plain.commands) kinds.add(kind);
  });
  fc.assert(property, { seed: 20_261_231, numRuns: 300 });
  // The generated programs reach every kind of ending, and of command that a run without a replay or a gate gives.
  expect([statuses.size, kinds.size]).toEqual([3, 11]);
});

test('where a run yields changes nothing, and a finished run leaves no branch, task or timer behind', () => {
  const property = fc.property(scenario, ({ file, cancelAt, yieldEvery = 2 }) => {
    const program = compileOrThrow(file);
    const [plain, yielding] = [simulate(program, { cancelAt }), simulate(program, { cancelAt, yieldEvery })];
    expect({ ...observed(yielding), commands: [] }).toEqual({ ...observed(plain), commands: [] });
    expect(
      plain.left.filter(
        (task) => task !== plain.commands.find(({ kind }) => kind === 'setTimer')?.task || !program.timeoutMs,
      ),
    ).toEqual([]);
    expect(plain.state.branchCount).toBe(1);
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test('a repeated key is found although two workers named the items between them', () => {
  const program = compileOrThrow(
    'steps: {a: {parallel: {in: [1, 2, 3, 4, 5, 6, 3], as: n, key: "${n}", steps: {b: {call: t.do}}}}}',
  );
  for (const yieldEvery of [1, 2, 3, 4])
    expect(simulate(program, { yieldEvery, between: alternating(1) }).failure?.message).toMatch(
      /two items have the key "3"/,
    );
});
