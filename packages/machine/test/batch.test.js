import { describe, expect, test } from 'vitest';
import { State } from '../src/index.ts';
import { ledgerOf, replayOf } from './ledger.js';
import { compileOrThrow, simulate } from './simulator.js';

const range = (count) => Array.from({ length: count }, (_, at) => at);
const batched = (batch, more) => ({
  call: 't.do',
  args: { many: '${many}', ms: 10 },
  ...more,
  batch: { of: '${n}', as: 'many', size: 4, ...batch },
});
const wait = (ms) => ({ call: 't.do', args: { k: 'wait', ms } });
const fanOut = (count, steps, more) => ({ parallel: { in: range(count), as: 'n', steps, ...more } });
const compileSteps = (steps) => compileOrThrow(JSON.stringify({ steps }));

/** A batch gives ten times each of its elements, and fails while it holds one of `bad`. The state is stored after each event. */
function play(steps, { bad = [], failure, ...options } = {}) {
  const argsOf = (args, { keyTask }) =>
    args.many
      ? { fails: args.many.some((n) => bad.includes(n)), failure, ...args, keyTask, v: args.many.map((n) => n * 10) }
      : args;
  const [stored, program] = [[], compileSteps(steps)];
  const between = (state) => {
    stored.push(state.takeChanges());
    return new State().apply(stored);
  };
  const run = simulate(program, { argsOf, between, ...options });
  const batches = run.calls.filter(({ many }) => many);
  const states = ledgerOf(run.commands).map(({ state }) => state);
  const dead = states.flatMap((state, n) => (state === 'dead' ? n : []));
  return { ...run, batches, sent: batches.map(({ many }) => many), states, dead };
}

const replayOnce = (mend = () => {}) => {
  let isReplayed = false;
  return (_, run) => {
    if (isReplayed) return undefined;
    isReplayed = true;
    mend();
    return replayOf(run);
  };
};

describe('a batch goes', () => {
  test('when it is full, and the last at once, since no more can come', () => {
    const { sent, now, left } = play({ each: fanOut(10, { save: batched() }) });
    expect([sent, now, left]).toEqual([
      [
        [0, 1, 2, 3],
        [4, 5, 6, 7],
        [8, 9],
      ],
      10,
      [],
    ]);
  });

  test('when its first item has waited long enough', () => {
    const { batches } = play({ each: fanOut(3, { slow: wait('${n * 700}'), save: batched({ within: '1s' }) }) });
    expect(batches.map(({ many, at }) => [many, at])).toEqual([
      [[0, 1], 1000],
      [[2], 1400],
    ]);
  });

  test('without waiting for items that have passed it or passed it by', () => {
    const pick = { switch: [{ condition: '${n != 5}', steps: { save: batched({ within: '1h' }) } }] };
    const { batches } = play({ each: fanOut(6, { slow: wait('${n}'), pick, after: wait(99_000) }) });
    expect(batches.map(({ many, at }) => [many, at])).toEqual([
      [[0, 1, 2, 3], 3],
      [[4], 5],
    ]);
  });

  test('only after an earlier batch whose items are yet to join it', () => {
    const { sent } = play({ each: fanOut(5, { first: batched({ size: 3 }), second: batched({ size: 9 }) }) });
    expect(sent).toEqual([
      [0, 1, 2],
      [3, 4],
      [0, 1, 2, 3, 4],
    ]);
  });

  test('for each inner fan-out apart', () => {
    const outer = {
      parallel: { in: [0, 100], as: 'base', steps: { each: fanOut(2, { save: batched({ of: '${base + n}' }) }) } },
    };
    expect(play({ outer }).sent).toEqual([
      [0, 1],
      [100, 101],
    ]);
  });
});

describe('concurrencyLimit', () => {
  test('leaves out the items in a batch, and holds for their steps before and after it', () => {
    const { sent, peak } = play({
      each: fanOut(24, { before: wait(3), save: batched({ size: 8 }), after: wait(3) }, { concurrencyLimit: 2 }),
    });
    expect([sent.map(({ length }) => length), peak]).toEqual([[8, 8, 8], 2]);
  });

  test('holds for batches, and so bounds the items that are alive', () => {
    let most = 0;
    const between = (state) => {
      most = Math.max(most, state.branchCount);
      return state;
    };
    const { peak, status } = play({ each: fanOut(400, { save: batched() }, { concurrencyLimit: 3 }) }, { between });
    expect([status, peak, most]).toEqual(['completed', 3, 1 + 3 * 5]);
  });

  test('is not used up where the items would not fit in the variables', () => {
    const fill = { assign: { filler: 'x'.repeat(1000) } };
    const { status, sent } = play(
      { each: fanOut(200, { fill, save: batched({ size: 100 }) }, { concurrencyLimit: 5 }) },
      { limits: { variablesBytes: 50_000 } },
    );
    expect([status, sent.flat(), sent[0].length > 5]).toEqual(['completed', range(200), true]);
  });

  test('does not shrink batches as the results of other items grow', () => {
    const more = { concurrencyLimit: 2, result: 'all', yield: 'x'.repeat(200) };
    const { sent } = play(
      { each: fanOut(200, { save: batched({ size: 10 }) }, more) },
      { limits: { variablesBytes: 100_000 } },
    );
    expect(sent.map(({ length }) => length)).toEqual(new Array(20).fill(10));
  });

  test('counts an item that holds a lock, so that those who wait for it cannot take every slot', () => {
    const locked = { lock: 'one', steps: { save: batched({ within: '1s' }), after: wait(1) } };
    expect(play({ each: fanOut(5, { locked }, { concurrencyLimit: 2 }) }).sent).toEqual(range(5).map((n) => [n]));
  });
});

describe('a batch that fails', () => {
  const each = (batch, more) => ({
    each: fanOut(8, { save: batched({ size: 8, ...batch }, more) }, { onError: 'continue' }),
  });

  test('is tried again with its members and its key, and then fails them all', () => {
    const { batches, dead } = play(each({}, { retry: 3 }), { bad: [5] });
    expect(batches.map(({ many, keyTask }) => [many, keyTask])).toEqual(
      new Array(3).fill([range(8), batches[0].keyTask]),
    );
    expect(dead).toEqual(range(8));
  });

  test('is halved until the bad items die alone, each half under a key of its own', () => {
    const { sent, batches, dead } = play(each({ split: true }), { bad: [5] });
    expect(sent).toEqual([range(8), [0, 1, 2, 3], [4, 5, 6, 7], [4, 5], [6, 7], [4], [5]]);
    expect([dead, new Set(batches.map(({ keyTask }) => keyTask)).size]).toEqual([[5], 7]);
  });

  test.each([
    ['t.do', { split: true }, { code: 'timeout' }, 8],
    ['t.do', { split: true }, { code: 'network' }, 8],
    ['t.atomic', {}, { isPermanent: true }, 1],
    ['t.atomic', {}, { code: 'sql' }, 8],
    ['t.atomic', {}, { isPermanent: true, isInDoubt: true }, 8],
    ['t.atomic', { split: false }, { isPermanent: true }, 8],
  ])('is halved only if it surely had no effect: %s with %j and %j', (call, batch, failure, count) => {
    expect(play(each(batch, { call }), { bad: [5], failure }).dead).toHaveLength(count);
  });

  test.each([
    [{ code: 'busy' }, 1],
    [{ isPermanent: true }, 15],
  ])('is halved after an attempt that timed out only if it is then refused: %j', (failure, batches) => {
    const program = compileSteps(each({ split: true }, { retry: 2 }));
    const keys = new Set();
    const argsOf = (_, { keyTask }) => {
      keys.add(keyTask);
      return { fails: true, failures: [keys.size === 1 ? { code: 'timeout' } : failure, failure] };
    };
    simulate(program, { argsOf });
    expect(keys.size).toBe(batches);
  });

  test("is halved too where one item's element breaks its arguments", () => {
    const args = { many: '${list.map(many, one => one + 0 / (one - 5))}' };
    const { sent, dead } = play(each({ split: true }, { args }));
    expect([sent.flat().sort(), dead]).toEqual([[0, 1, 2, 3, 4, 6, 7], [5]]);
  });

  test("is each item's own failure, which its handler can catch", () => {
    const save = { try: batched({ split: true }), except: { as: 'error', assign: { note: '${error.step}' } } };
    const steps = { begin: { assign: { note: 'saved' } }, save };
    const run = play(
      { each: fanOut(3, steps, { result: 'all', yield: '${note}' }), done: { return: '${all}' } },
      { bad: [1] },
    );
    expect(run.output).toEqual(['saved', 'save', 'saved']);
  });

  test('is made anew by a replay, of the dead items alone', () => {
    const bad = [1, 6];
    const run = play(
      { each: fanOut(8, { save: batched({ split: true }) }, { onError: 'continue' }) },
      { bad, afterEnd: replayOnce(() => bad.splice(0)) },
    );
    expect([run.status, run.sent.at(-1)]).toEqual(['completed', [1, 6]]);
  });
});

describe('an item that is interrupted', () => {
  test('leaves a batch that has not gone', () => {
    const save = { timeout: '1s', steps: { slow: wait('${n * 600}'), save: batched({ within: '1300ms' }) } };
    const { sent, dead } = play({ each: fanOut(2, { early: wait('${n * 500}'), save }, { onError: 'ignore' }) });
    expect([sent, dead]).toEqual([[[1]], [0]]);
  });

  test('has its batch sent again by a replay with the same members and key, if that was cut off', () => {
    const keys = [];
    const steps = {
      each: fanOut(6, { slow: wait('${6 - n}'), save: batched({}, { args: { many: '${many}', ms: 100 } }) }),
    };
    const argsOf = (args, { keyTask }) => {
      if (args.many) keys.push([args.many, keyTask]);
      return args;
    };
    const { status } = play(steps, { argsOf, cancelAt: 50, afterEnd: replayOnce() });
    expect(keys.slice(0, 2).map(([many]) => many)).toEqual([
      [5, 4, 3, 2],
      [1, 0],
    ]);
    expect([status, keys.slice(2).sort()]).toEqual(['completed', keys.slice(0, 2).sort()]);
  });

  test('comes to that batch again although it is large for the variables', () => {
    const keys = [];
    const steps = {
      fill: { assign: { filler: 'x'.repeat(1000) } },
      save: batched({ size: 8 }, { args: { many: '${many}', ms: 100 } }),
    };
    const argsOf = (args, { keyTask }) => {
      keys.push([args.many, keyTask]);
      return args;
    };
    const options = { argsOf, cancelAt: 50, afterEnd: replayOnce(), limits: { variablesBytes: 32_000 } };
    play({ each: fanOut(8, steps, { concurrencyLimit: 3 }) }, options);
    expect(keys).toEqual([[range(8), keys[0][1]], keys[0]]);
  });

  test('keeps what that batch drew, and cannot be replayed without the others', () => {
    const sent = [];
    const save = batched({}, { args: { many: '${many}', ms: 100, at: '${time.now()}' } });
    const argsOf = (args) => {
      sent.push(args);
      return args;
    };
    const afterEnd = (_, run) => {
      if (sent.length > 1) return undefined;
      const others = run.commands.filter(({ id, parkedJson }) => !(id === 1 && parkedJson));
      expect(() => replayOf({ ...run, commands: others })).toThrow('A batch of 3 items at "each/save" was cut off');
      return replayOf(run);
    };
    play({ each: fanOut(3, { save }) }, { argsOf, cancelAt: 50, afterEnd });
    expect(sent).toEqual([sent[0], sent[0]]);
  });

  test('does not time out while it only waits for a slot after its batch', () => {
    const save = { timeout: '1s', steps: { save: batched() } };
    const { status, commands } = play({ each: fanOut(4, { save, after: wait(60_000) }, { concurrencyLimit: 1 }) });
    expect([status, commands.filter(({ isTimeout }) => isTimeout).length]).toEqual(['completed', 4 + 3]);
  });

  test('still has a batch in its finally', () => {
    const work = { try: wait(1000), finally: batched() };
    const { status, sent } = play({ each: fanOut(3, { work }) }, { cancelAt: 5 });
    expect([status, sent]).toEqual(['cancelled', [[0, 1, 2]]]);
  });
});

describe('take', () => {
  const steps = (take, count = 5, size = 4) => ({
    each: fanOut(
      count,
      { save: batched({ index: 'i', take, size }, { result: 'got' }) },
      { result: 'all', onError: 'continue' },
    ),
    done: { return: '${all}' },
  });

  test('gives each item its part', () => {
    expect(play(steps('${[many[i], got[i]]}')).output).toEqual(range(5).map((n) => [n, n * 10]));
  });

  test.each([
    [5, 4],
    [60, 60],
  ])(
    'that fails is taken again by a replay, which does not repeat the call: %i items in batches of %i',
    (count, size) => {
      const [program, corrected] = ['${got[i] / (many[i] % 2)}', '${got[i]}'].map((take) =>
        compileSteps(steps(take, count, size)),
      );
      const calls = [];
      const argsOf = ({ many }) => {
        calls.push(...many);
        return { v: many.map((n) => n * 10) };
      };
      const { failure, state, commands } = simulate(program, { argsOf });
      expect(failure.message).toContain(
        `${Math.ceil(count / 2)} of ${count} items failed; the first was 0, at save: "take": `,
      );
      // A few failures leave nothing in the run's variables, however many batches have them.
      expect([...state.variables.of(0).keys()].filter((name) => name.startsWith('#batch'))).toHaveLength(
        size > 16 ? 1 : 0,
      );
      const event = replayOf({ program: corrected, state, commands }, program);
      const { output } = simulate(corrected, { argsOf, from: { state, event } });
      expect([output, calls]).toEqual([range(count).map((n) => n * 10), range(count)]);
    },
  );

  test('that has failed gives no null under a corrected file without it', () => {
    const program = compileSteps(steps('${got.lacking}'));
    const corrected = compileSteps({
      each: fanOut(5, { save: { call: 't.do', result: 'got' } }, { result: 'all', onError: 'continue' }),
    });
    const { state, commands } = simulate(program);
    const event = replayOf({ program: corrected, state, commands }, program);
    const { failure, calls } = simulate(corrected, { from: { state, event } });
    expect([failure.message, calls]).toEqual([expect.stringContaining('still needs "batch" with "take"'), []]);
  });
});

describe('tolerate', () => {
  const work = { call: 't.do', args: { k: '${n}', ms: 1, fails: '${n % 10 == 3}' } };
  const run = (tolerate, options) => play({ each: fanOut(100, { work }, { tolerate, concurrencyLimit: 1 }) }, options);

  test.each([10, '10%', '10.5%'])('lets a fan-out pass with as many dead items as %s', (tolerate) => {
    const { status, dead } = run(tolerate);
    expect([status, dead.length]).toEqual(['completed', 10]);
  });

  test.each([
    [0, 4, '1 of 100 items failed, and the step tolerates 0;'],
    [2, 24, '3 of 100 items failed, and the step tolerates 2;'],
    ['9.99%', 94, '10 of 100 items failed, and the step tolerates 9 (9.99%);'],
  ])('stops at the first that is more than %s', (tolerate, calls, message) => {
    const { failure, states, ...seen } = run(tolerate);
    expect([seen.calls.length, failure.code, states.filter((state) => state === 'cancelled').length]).toEqual([
      calls,
      'items_failed',
      100 - calls,
    ]);
    expect(failure.message).toBe(`${message} the first was 3, at work: 3 broke`);
  });

  test('leaves the rest to a replay, which runs each item once', () => {
    let isDown = true;
    const steps = { each: fanOut(30_000, { work: { call: 't.do', args: { k: '${n}' } } }, { tolerate: 1 }) };
    const afterEnd = (_, run) => {
      if (!isDown) return undefined;
      expect(new Set(ledgerOf(run.commands).map(({ state }) => state))).toEqual(new Set(['dead', 'cancelled']));
      isDown = false;
      return replayOf(run);
    };
    const { status, succeeded, commands } = simulate(compileSteps(steps), { isDown: () => isDown, afterEnd });
    expect([status, succeeded.length, new Set(succeeded).size]).toEqual(['completed', 30_000, 30_000]);
    // No checkpoint moves them all.
    expect(commands.filter(({ kind }) => kind === 'moveItems').map(({ state }) => state)).toEqual([
      ...new Array(3).fill('cancelled'),
      ...new Array(3).fill('pending'),
    ]);
  });
});

test('a fan-out that was cancelled while it named its items runs them when it is replayed', () => {
  const program = compileSteps({ each: fanOut(9, { work: wait(1) }, { key: '${n}' }) });
  const stopped = simulate(program, { yieldEvery: 4, cancelAt: -2, afterEnd: replayOnce() });
  expect([stopped.status, stopped.calls.length]).toEqual(['completed', 9]);
});
