import { describe, expect, test } from 'vitest';
import { compileOrThrow, simulate } from './simulator.js';

const run = (steps, options, header = '') => simulate(compileOrThrow(`${header}\nsteps:${steps}`), options);
const keys = ({ calls }) => calls.map(({ k }) => k);
const mark = (k, more = '') => `{call: t.do, args: {k: "${k}"${more && `, ${more}`}}}`;

describe('variables', () => {
  test('assign goes top to bottom, and copies', () => {
    const { output } = run(`
  a: {assign: {x: [1], y: "\${x}", z: "\${array.push(x, 2)}", _: "\${array.push(z, 3)}", m: {}, m.k: "\${x}", "m.k[0]": 9}}
  b: {return: ["\${x}", "\${y}", "\${z}", "\${m}"]}`);
    expect(output).toEqual([[1, 2], [1], [1, 2, 3], { k: [9, 2] }]);
  });

  test('an assignment that extends its own target gives what a copy would', () => {
    const { outputJson } = run(`
  a: {assign: {l: [1], m: {b: 1}, s: "a", n: 1}}
  b: {assign: {l: "\${list.concat(l, l)}", m: "\${map.merge(m, {1: 0, old: m})}", s: "\${s + 1 + s}", n: "\${n + 1 + 'x'}"}}
  c: {return: ["\${l}", "\${m}", "\${s}", "\${n}"]}`);
    expect(outputJson).toBe('[[1,[1]],{"b":1,"1":0,"old":{"b":1}},"a1a","2x"]');
  });

  test('a value is never evaluated again', () => {
    const { output } = run('\n  a: {assign: {x: "<${args.t}>"}}\n  b: {return: "${x}"}', { inputs: { t: '${1 + 1}' } });
    expect(output).toBe('<${1 + 1}>');
  });

  test('a call can read its idempotency key, unless a variable has that name', () => {
    const { calls, commands } = run(`
  a: ${mark('${run.id} ${step.idempotencyKey}')}
  b: {assign: {step: {idempotencyKey: mine}}}
  c: ${mark('${step.idempotencyKey}')}`);
    expect(calls.map(({ k }) => k)).toEqual([`r key-${commands.find(({ kind }) => kind === 'call').task}`, 'mine']);
  });

  test('a folded condition keeps its type', () => {
    expect(run('\n  a:\n    switch:\n      - return: 1\n        condition: >\n          ${false}\n').output).toBe(null);
  });
});

describe('jumps and loops', () => {
  test('break, continue, index and a jump out of two loops', () => {
    const { output } = run(`
  init: {assign: {seen: []}}
  outer:
    for:
      in: [a, b, c]
      as: letter
      index: i
      steps:
        inner:
          for:
            in: [0, 1, 2, 3]
            as: n
            steps:
              pick:
                switch:
                  - {condition: "\${n == 1}", next: continue}
                  - {condition: "\${n == 3}", next: break}
                  - {condition: "\${i == 1 && n == 2}", next: done}
              keep: {assign: {_: "\${array.push(seen, letter + n)}"}}
  skipped: {return: wrong}
  done: {return: "\${seen}"}`);
    expect(output).toEqual(['a0', 'a2', 'b0']);
  });

  test('a step wins over the keyword of its name, and a jump can go back', () => {
    const { output } = run(`
  a: {assign: {n: 0}}
  b: {assign: {n: "\${n + 1}"}}
  c: {switch: [{condition: "\${n < 3}", next: b}], next: end}
  d: {return: wrong}
  end: {return: "\${n}"}`);
    expect(output).toBe(3);
    expect(run('\n  a: {next: end}\n  b: {return: 1}').output).toBe(null);
  });

  test('a loop goes over the list as it was', () => {
    expect(
      run(
        '\n  a: {assign: {l: [1, 2]}}\n  b: {for: {in: "${l}", as: x, steps: {c: {assign: {_: "${array.push(l, x)}"}}}}}\n  d: {return: "${l}"}',
      ).output,
    ).toEqual([1, 2, 1, 2]);
  });
});

describe('errors', () => {
  const caught = (body) => run(`\n  a: {try: ${body}, except: {as: e, return: "\${e}"}}`).output;

  test('have a code, a message and a step', () => {
    expect(caught('{steps: {inner: {raise: oops}}}')).toEqual({ code: 'raised', message: 'oops', step: 'inner' });
    expect(caught('{raise: {code: 404, message: gone, id: 7}}')).toEqual({
      code: 404,
      message: 'gone',
      step: 'a',
      id: 7,
    });
    expect(caught('{return: "${args.a.b}"}')).toEqual({
      code: 'expression',
      message: 'cannot read "b" of null',
      step: 'a',
    });
    expect(caught(mark('x', 'fails: true, failure: {code: http, status: 404}'))).toEqual({
      code: 'http',
      message: 'x broke',
      step: 'a',
      status: 404,
    });
  });

  test.each([
    ['success', '{}', 'completed', ['tidy', 'after']],
    ['failure', '{raise: oops}', 'failed', ['tidy']],
    ['return', '{return: 1}', 'completed', ['tidy']],
    ['a jump', '{next: last}', 'completed', ['tidy']],
  ])('finally runs on %s', (_, body, status, marks) => {
    const result = run(`\n  a: {try: ${body}, finally: ${mark('tidy')}}\n  b: ${mark('after')}\n  last: {}`);
    expect([result.status, keys(result)]).toEqual([status, marks]);
  });

  test('a return keeps its value through finally, and a failure there replaces it', () => {
    expect(
      run('\n  a: {assign: {x: [1]}}\n  b: {try: {return: "${x}"}, finally: {assign: {_: "${array.push(x, 2)}"}}}')
        .output,
    ).toEqual([1]);
    expect(run('\n  a: {try: {return: 1}, finally: {raise: late}}').failure.message).toBe('late');
  });
});

test('a return that finally gives up does not replace the pending one', () => {
  const givenUp = '{try: {try: {return: second}, finally: {raise: no}}, except: {}}';
  expect(run(`\n  a: {try: {return: first}, finally: ${givenUp}}`).output).toBe('first');
});

test('a caught error always has a code, and text for its message', () => {
  const { output } = run('\n  a: {try: {raise: {code: null, message: 5}}, except: {as: e, return: "${e}"}}');
  expect(output).toEqual({ code: 'raised', message: '5', step: 'a' });
});

describe('retry', () => {
  const times = (retry, failure = '{}') =>
    run(`\n  a: {call: t.do, args: {fails: true, failure: ${failure}}, retry: ${retry}}`).calls.map(({ at }) => at);

  test.each([
    ['{attempts: 5, delay: 1s, maxDelay: 5s}', '{}', [0, 1000, 3000, 7000, 12_000]],
    ['{attempts: 4, delay: 1s, backoff: linear}', '{}', [0, 1000, 3000, 6000]],
    ['{attempts: 3, delay: 1s, backoff: fixed}', '{}', [0, 1000, 2000]],
    ['2', '{code: http, status: 429, retryAfterMs: 90000}', [0, 90_000]],
    ['2', '{code: http, status: 404}', [0]],
    ['2', '{status: 404}', [0]],
    ['2', '{isPermanent: true}', [0]],
    ['{attempts: 2, when: "${error.status == 404}"}', '{code: http, status: 404}', [0, 1000]],
    ['{attempts: 2, when: "${error.status == 404}"}', '{code: http, status: 503}', [0]],
    ['{attempts: 2, when: true}', '{code: limit}', [0]],
  ])('%s on %s tries at %j', (retry, failure, expected) => expect(times(retry, failure)).toEqual(expected));

  test('beside try, it repeats the body before except is asked', () => {
    const result = run(`
  a: {try: {steps: {b: ${mark('b')}, c: {raise: not yet}}}, retry: {attempts: 3, delay: 1s}, except: ${mark('gave up')}}`);
    expect([keys(result), result.now]).toEqual([['b', 'b', 'b', 'gave up'], 3000]);
  });
});

describe('timeouts and cancelling', () => {
  const slow = mark('slow', 'ms: 9000');

  test('a block that times out passes inner handlers by, runs finally, and can be caught outside', () => {
    const result = run(`
  a:
    timeout: 1s
    try: {steps: {b: {try: ${slow}, except: ${mark('wrong')}, finally: ${mark('tidy', 'ms: 500')}}}}
    except: {as: e, return: "\${e.code}"}`);
    expect([result.output, keys(result), result.now]).toEqual(['timeout', ['tidy'], 1500]);
  });

  test('each attempt has the whole timeout', () => {
    expect(run('\n  a: {call: t.wait, args: {ms: 9000}, timeout: 1s, retry: {attempts: 2, delay: 1s}}').now).toBe(3000);
  });

  test("the run's timeout and a cancel cannot be caught, and run every finally from the inside out", () => {
    const steps = `
  a:
    try: {parallel: {in: [1, 2, 3], as: n, concurrencyLimit: 2, steps: {b: {try: ${slow}, finally: ${mark('item ${n}')}}}}}
    except: ${mark('wrong')}
    finally: ${mark('outer')}`;
    const [cancelled, timedOut] = [run(steps, { cancelAt: 100 }), run(steps, {}, 'timeout-minutes: 0.1')];
    expect([cancelled.status, keys(cancelled)]).toEqual(['cancelled', ['item 1', 'item 2', 'outer']]);
    expect([timedOut.failure.code, timedOut.now, keys(timedOut)]).toEqual(['timeout', 6000, keys(cancelled)]);
  });

  test('a cancel waits for a running finally, for ten minutes or for its own timeout', () => {
    const tidy = (more, ms) =>
      run(`\n  a: {try: {}, finally: {${more}steps: {b: ${mark('tidy', `ms: ${ms}`)}}}}`, { cancelAt: 1000 });
    expect(tidy('', 5000)).toMatchObject({ status: 'cancelled', now: 5000, calls: [{ k: 'tidy' }] });
    expect(tidy('', 9e6)).toMatchObject({ status: 'cancelled', now: 601_000, calls: [] });
    expect(tidy('timeout: 1h, ', 9e6)).toMatchObject({ status: 'cancelled', now: 3_600_000 });
  });

  test('a cancel ends a branch that never reaches an effect', () => {
    const program = compileOrThrow('steps: {a: {parallel: {branches: [{spin: {next: spin}}]}}}');
    expect(simulate(program, { yieldEvery: 10, cancelAt: -2 }).status).toBe('cancelled');
  });
});

describe('parallel', () => {
  const fanOut = (options, after = '{return: "${all}"}') => `
  a:
    parallel:
      {in: [30, 10, 20, 40], as: n, result: all, ${options}
       steps: {b: {call: t.do, args: {k: "\${n}", v: "\${n}", ms: "\${n}", fails: "\${n == args.bad}"}}}}
  z: ${after}`;

  test('keeps its limit, and gives results in input order', () => {
    expect(run(fanOut('concurrencyLimit: 2,'))).toMatchObject({ output: [30, 10, 20, 40], peak: 2, now: 70 });
    expect(run('\n  a: {parallel: {in: "${array.range(50)}", as: n, steps: {b: {call: t.do}}}}').peak).toBe(20);
    expect(run('\n  a: {parallel: {in: [], as: n, result: r, steps: {}}}\n  z: {return: "${r}"}').output).toEqual([]);
  });

  test('onError: stop cancels the others and raises the failure itself', () => {
    const result = run(fanOut('concurrencyLimit: 3,'), { inputs: { bad: 10 } });
    expect([result.failure.message, result.failure.step, keys(result), result.now]).toEqual([
      '10 broke',
      'b',
      [10],
      10,
    ]);
  });

  test('onError: continue gives every item its turn, then raises', () => {
    const result = run(fanOut('onError: continue, key: "n${n}",'), { inputs: { bad: 10 } });
    expect([result.failure.message, keys(result)]).toEqual([
      '1 of 4 items failed; the first was n10, at b: 10 broke',
      [10, 20, 30, 40],
    ]);
  });

  test('onError: ignore goes on, with null for the failed item', () => {
    expect(run(fanOut('onError: ignore,'), { inputs: { bad: 10 } }).output).toEqual([30, null, 20, 40]);
  });

  test('keys are checked before any item starts', () => {
    const twice = run(fanOut('key: "${n % 20}",'));
    expect([twice.failure.message, twice.calls]).toEqual([expect.stringContaining('two items have the key "10"'), []]);
    expect(run(fanOut('key: "${n % 20}", onDuplicate: skip,')).output).toEqual([30, 20]);
    expect(run(fanOut('key: "a\\0${n}",')).failure.message).toMatch(/printable/);
  });

  test('making keys can yield, and be cancelled', () => {
    const program = compileOrThrow(
      'steps: {a: {parallel: {in: "${array.range(100)}", as: n, key: "${n}", steps: {b: {call: t.do}}}}}',
    );
    const { commands } = simulate(program, { yieldEvery: 10 });
    expect(commands.findIndex(({ kind }) => kind === 'call')).toBeGreaterThanOrEqual(10);
    expect(simulate(program, { yieldEvery: 10, cancelAt: -2 })).toMatchObject({ status: 'cancelled', calls: [] });
  });

  test('a large failure of one item is not stored again with each later one', () => {
    const sizes = [];
    const between = (state) => {
      sizes.push(state.takeChanges().length);
      return state;
    };
    const big = '{condition: "${n == 0}", raise: {body: "${text.padStart(0, 100000)}"}}';
    run(`\n  a: {parallel: {in: [0, 1, 2], as: n, onError: ignore, steps: {b: {switch: [${big}]}, c: {call: t.do}}}}`, {
      between,
    });
    expect(Math.max(...sizes)).toBeLessThan(3000);
  });

  test('a return in a branch ends the run, after the finally of its siblings', () => {
    const result = run(`
  a: {parallel: {branches: [{b: {try: ${mark('slow', 'ms: 99')}, finally: ${mark('tidy')}}}, {c: ${mark('quick')}, d: {return: won}}]}}
  z: {return: wrong}`);
    expect([result.output, keys(result)]).toEqual(['won', ['quick', 'tidy']]);
  });

  test('the steps between two effects are atomic, also where they yield', () => {
    const steps = `
  init: {assign: {total: 0}}
  a:
    parallel:
      in: \${array.range(10)}
      as: n
      shared: [total]
      steps:
        wait: {call: t.do}
        inner:
          parallel:
            in: [1, 2]
            as: m
            shared: [total]
            steps: {read: {assign: {old: "\${total}"}}, write: {assign: {total: "\${old + m}"}}}
  z: {return: "\${total}"}`;
    for (const yieldEvery of [undefined, 1, 2, 3]) expect(run(steps, { yieldEvery }).output).toBe(30);
  });
});

test('a shell step keeps to its host on a retry, and after a fork whose branches agree', () => {
  const hostsOf = (steps, hostOf) =>
    run(steps, { hostOf })
      .commands.filter(({ kind }) => kind === 'call' || kind === 'retry')
      .map(({ host }) => host);
  const fork = '\n  a: {parallel: {in: [1, 2], as: n, steps: {b: {run: x}}}}\n  c: {run: x}';
  expect(hostsOf(fork, () => 'one')).toEqual([undefined, undefined, 'one']);
  expect(hostsOf(fork, (task) => `host ${task}`)).toEqual([undefined, undefined, undefined]);
  expect(hostsOf('\n  a: {run: fail, retry: 2}', () => 'one')).toEqual([undefined, 'one']);
});

describe('limits', () => {
  test.each([
    [{ fanOutItems: 3 }, '{parallel: {in: [1, 2, 3, 4], as: n, steps: {}}}', /fan-out comes to 4, over the limit of 3/],
    [{ listElements: 9 }, '{assign: {_: "${array.push(l, 1)}"}, next: b}', /limit of 9 for elements of a list/],
    [{ variablesBytes: 1024 }, '{assign: {l: "${[l, l]}"}, next: b}', /1 KiB for a run's variables/],
    [{ variablesBytes: 1024 }, '{assign: {s: "${s + \'more\'}"}, next: b}', /1 KiB for a run's variables/],
    [
      { variablesBytes: 1024 },
      '{parallel: {in: "${array.range(60)}", as: n, result: r, onError: ignore, concurrencyLimit: 1, steps: {c: {call: t.do, args: {v: "twenty letters of it"}}}}}',
      /1 KiB/,
    ],
    [{}, '{assign: {l: "${[l]}"}, next: b}', /nested deeper than the limit/],
    [{ listElements: 2 }, `{return: "\${json.decode('[[1,2,3]]')}"}`, /limit of 2 for elements/],
    [{ runSteps: 100 }, '{try: {next: b}, except: {next: b}}', /100 for steps in a run/],
  ])('%j stops %s', (limits, step, message) => {
    const { failure } = run(`\n  a: {assign: {l: [], s: ""}}\n  b: ${step}`, { limits });
    expect(failure).toMatchObject({ code: 'limit', message: expect.stringMatching(message) });
  });
});

describe('the bytes stored for a step do not grow with the run', () => {
  const bytesPerItem = (assignment, count) => {
    let bytes = 0;
    const between = (state) => {
      bytes += state.takeChanges().length;
      return state;
    };
    const { output } = run(
      `
  init: {assign: {l: [], m: {}, s: ""}}
  a: {parallel: {in: "\${array.range(args.count)}", as: n, shared: [l, m, s], result: r, steps: {b: {call: t.do}, c: {assign: {${assignment}}}}}}
  z: {return: "\${l.length + map.keys(m).length + s.length}"}`,
      { inputs: { count }, between },
    );
    expect(output).toBe(count);
    return bytes / count;
  };

  test.each([
    '_: "${array.push(l, n)}"',
    'l: "${array.push(l, n)}"',
    'unread: "${n >= 0 ? array.push(l, n) : null}"',
    'l: "${list.concat(l, n)}"',
    'm: "${map.put(m, n, n)}"',
    '"m[n]": 1',
    's: "${s + \'x\'}"',
  ])('with %s', (assignment) =>
    expect(bytesPerItem(assignment, 3000) / bytesPerItem(assignment, 300)).toBeLessThan(1.1),
  );
});
