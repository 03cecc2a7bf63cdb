import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Family } from './family.js';
import { compileOrThrow } from './simulator.js';
import { isDeclined, nameOf, resultOf, shapes, toFiles } from './workflows.js';

const INPUTS = { at: '', sum: 0 };

/**
 * Runs the files while the effects at the places in `broken` fail. `settled` are those that succeeded or were declined.
 * `warned` are those of them that a child had after a refusal had warned that it could repeat them.
 */
function play(programs, main, broken, options) {
  const [settled, warned] = [[], new Set()];
  const perform = (args, key, run) => {
    if (args.many) {
      const bad = args.many.find((one) => broken.has(one.at) || isDeclined(one));
      if (!bad) return { kind: 'result', value: args.many.map((one) => perform(one, key, run).value) };
      return args.many.length > 1
        ? { kind: 'failure', failure: { code: 'bad', message: 'one is bad' } }
        : perform(bad, key, run);
    }
    if (broken.has(args.at)) return { kind: 'failure', failure: { code: 'boom', message: 'it is down' } };
    settled.push(args);
    if (run.mayRepeat) warned.add(args);
    if (isDeclined(args)) return { kind: 'failure', failure: { code: 'declined', message: 'no' } };
    return { kind: 'result', value: resultOf(args) };
  };
  const family = new Family(programs, perform, options);
  return { family, settled, warned, run: family.run(main, INPUTS) };
}

const scenarios = (hasRows) =>
  fc.record({
    shape: shapes(3, hasRows),
    /** Each fails until a replay of its own. */
    picks: fc.array(fc.nat(), { minLength: 1, maxLength: 4 }),
    restartEvery: fc.constantFrom(undefined, 7, 23),
    yieldEvery: fc.constantFrom(undefined, 5, 41),
    pauseEvery: fc.constantFrom(undefined, 2, 3),
  });

const declined = { kind: 'declined', ms: 0 };
const fanOut = (onError, concurrencyLimit, body, more) => ({
  kind: 'fan-out',
  onError,
  concurrencyLimit,
  body,
  ...more,
});

/** A sibling's failure cancels items between a call's failure and its `except`, and again while a pass recalls that failure. */
const CANCELLED_WHILE_HANDLING = {
  shape: [
    fanOut('stop', 9, [
      { kind: 'for', body: [fanOut('ignore', 1, [declined, { kind: 'call', ms: 0 }], { takesRows: true })] },
      { kind: 'guard' },
    ]),
  ],
  picks: [3085, 0],
  yieldEvery: 5,
};

/** Mended data comes round to an earlier step of an item. */
const JUMPS_IN_AN_ITEM = {
  shape: [
    fanOut('stop', 1, [
      {
        kind: 'jump',
        body: [{ ...fanOut('stop', 1, [{ kind: 'call', readsSum: true }], { readsSum: true }), kind: 'caught' }],
      },
    ]),
  ],
  picks: [0],
};

/** An item's batch fails and is handled, and then the item fails by itself, all in one transition. */
const FAILS_AFTER_ITS_BATCH = {
  shape: [
    {
      kind: 'for',
      body: [
        fanOut('stop', 1, [
          fanOut('ignore', 1, [{ kind: 'call', ms: 0 }]),
          { kind: 'for', body: [{ ...declined, batchSize: 1 }, { kind: 'guard' }] },
        ]),
      ],
    },
  ],
  picks: [0],
};

/** Mended data reaches a child in a loop that also counts through that data, so the pass cannot find the child again. */
const CHILD_IN_A_COUNTING_LOOP = [
  {
    kind: 'for',
    body: [
      { kind: 'count', body: [{ kind: 'call', ms: 0 }] },
      { kind: 'jump', body: [{ kind: 'call', ms: 0 }] },
      fanOut('ignore', 1, [{ kind: 'call', ms: 0 }]),
      { kind: 'child', readsSum: true, body: [{ kind: 'call', ms: 0 }] },
    ],
  },
];

test('a replay that would repeat the effects of children is refused first', () => {
  const { main, files } = toFiles(CHILD_IN_A_COUNTING_LOOP);
  const programs = Object.fromEntries(Object.entries(files).map(([name, text]) => [name, compileOrThrow(text)]));
  const broken = new Set(['/0-a/2-b/0']);
  const { family, run, warned } = play(programs, main, broken);
  broken.clear();
  run.replay();
  family.settle();
  expect(family.overruled).toEqual([expect.stringMatching(/^Late rows .* the children of "s0-0\/s3-0" could repeat/)]);
  expect([...warned].map(({ at }) => at)).toEqual(['/0-a/3/0', '/0-b/3/0', '/0-c/3/0']);
});

test.each([
  ['lists', false, 300],
  ['rows and batches', true, 120],
])(
  'a run over %s that is replayed onward ends as one without failures, and repeats no effect that succeeded',
  (_, hasRows, runs) => {
    const met = { passes: 0, rejoins: 0, pauses: 0, changedEffects: 0 };
    const property = fc.property(scenarios(hasRows), ({ shape, picks, ...options }) => {
      const { main, files } = toFiles(shape);
      const programs = Object.fromEntries(Object.entries(files).map(([name, text]) => [name, compileOrThrow(text)]));
      const clean = play(programs, main, new Set());
      const places = clean.settled.filter((args) => !isDeclined(args)).map(({ at }) => at);
      fc.pre(places.length > 0 && places.length < 120);
      expect(clean.run.ending.status).toBe('completed');

      const broken = new Set(picks.map((pick) => places[pick % places.length]));
      const { family, run, settled, warned } = play(programs, main, broken, options);
      for (const place of broken) {
        broken.delete(place);
        run.replay();
        family.settle();
        // A loop does not note each of its rows, so it cannot tell where mended ones have come between them.
        fc.pre(!family.doubted.some(({ kind, over }) => kind === 'loop' && over.list.name?.endsWith('stored')));
        expect(family.doubted).toEqual([]);
      }
      // A handler here only adds to a sum, so after that refusal everything below must still hold.
      expect(family.overruled.filter((risk) => !/^(Late rows move|An "except" or a "finally")/.test(risk))).toEqual([]);
      expect(run.ending).toEqual(clean.run.ending);
      const names = settled.map(nameOf);
      expect(names.filter((name, at) => names.indexOf(name) < at && !warned.has(settled[at]))).toEqual([]);
      expect(clean.settled.map(nameOf).filter((name) => !names.includes(name))).toEqual([]);
      expect([...run.items.values()].filter(({ state }) => !/completed|cancelled/.test(state))).toEqual([]);
      expect(run.replay()).toBe(false);

      met.pauses += family.pauses;
      met.passes += run.state.header.pass?.number ?? 0;
      met.rejoins += family.runs.filter((one) => one.parent && one.history.some(({ isReplayed }) => isReplayed)).length;
      met.changedEffects += names.length - clean.settled.length;
    });
    const [seed, numRuns] = [Number(process.env.SEED ?? 16), Number(process.env.RUNS ?? runs)];
    fc.assert(property, {
      seed,
      numRuns,
      examples: [[CANCELLED_WHILE_HANDLING], [JUMPS_IN_AN_ITEM], [FAILS_AFTER_ITS_BATCH]],
    });
    for (const count of Object.values(met)) expect(count).toBeGreaterThan(runs / 6);
  },
);

test('a run that is cancelled anywhere around its return gives that output when it is replayed', () => {
  const programoves = { main: compileOrThrow('steps: {outer: {steps: {inner: {steps: {end: {return: 7}}}}}}') };
  for (let moves = 0; moves < 5; moves += 1) {
    const family = new Family(programoves, undefined, { yieldEvery: 1 });
    const run = family.start('main', new Map());
    const cancel = (left) => (left > 0 ? family.plan(0, () => cancel(left - 1)) : run.feed({ kind: 'cancel' }));
    cancel(moves);
    family.settle();
    expect(run.ending.status).toBe('cancelled');
    run.replay();
    family.settle();
    expect(run.ending.outputJson).toBe('7');
  }
});
