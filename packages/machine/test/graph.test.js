import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { replayOf } from './ledger.js';
import { alternating, restarting } from './restarts.js';
import { compileOrThrow, simulate } from './simulator.js';

/** A command is `: NAME`, with `ms=N` or `fails=N` as it needs. It prints its name and its values, which make its key. */
function argsOf({ command, values }) {
  const k = [command.split(' ')[1], ...values].join(':');
  const [ms, fails] = [/ms=(\d+)/, /fails=(\d+)/].map((pattern) => Number(pattern.exec(command)?.[1] ?? 0));
  return { k, ms, fails, v: { stdout: k, exitCode: 0 } };
}

const sh = (id, rest = '', depends_on = [], more = {}) => ({
  id,
  type: 'shell',
  shell: { command: `: ${id} ${rest}` },
  depends_on,
  ...more,
});
const typed =
  (type) =>
  (id, block, depends_on = []) => ({ id, type, [type]: block, depends_on });
const [parallel, forEach, goto, compute] = ['parallel', 'for_each', 'goto', 'compute'].map(typed);
const branch = (id, arms, depends_on) =>
  typed('conditional')(
    id,
    { branches: arms.map(([condition, goto, value]) => ({ condition, goto, value })) },
    depends_on,
  );

const programOf = (steps, outputs) => compileOrThrow(JSON.stringify({ steps, outputs }));
const run = (steps, outputs, options) => simulate(programOf(steps, outputs), { argsOf, ...options });
const startsOf = ({ calls }) => Object.fromEntries(calls.map(({ k, at }) => [k, at]));
const statuses = (...ids) => Object.fromEntries(ids.map((id) => [id, `\${${id}.status}`]));

describe('dependencies', () => {
  test('a step starts when its own have ended, stated or read, and not with a wave', () => {
    const steps = [
      sh('slow', 'ms=100'),
      sh('quick', 'ms=1'),
      sh('next', 'ms=1', ['quick']),
      sh('last', '${slow} ${{ next.output }}'),
    ];
    expect(startsOf(run(steps))).toEqual({ slow: 0, quick: 0, next: 1, 'last:slow:next': 100 });
  });

  test('a failure starts nothing more, lets the running steps finish, and is the error of the run', () => {
    const result = run([sh('bad', 'fails=9'), sh('slow', 'ms=50'), sh('then', '', ['slow'])]);
    expect([result.succeeded, result.now, result.failure]).toEqual([
      ['slow'],
      50,
      expect.objectContaining({ step: 'bad', code: 'boom' }),
    ]);
  });

  test('`retry` counts further attempts, a fixed time apart', () => {
    const { calls, status } = run([sh('a', 'fails=2', [], { retry: 2, retry_delay: 7 })]);
    expect([status, calls.map(({ at }) => at)]).toEqual(['completed', [0, 7000, 14_000]]);
  });

  test('a shell step stays on the host of the one before it, and the first ones go anywhere', () => {
    const { commands } = run(
      [sh('a'), sh('b'), compute('c', { outputs: { n: 1 } }, ['b']), sh('d', '', ['c'])],
      undefined,
      { hostOf: (task) => `host ${task}` },
    );
    const [a, b, d] = commands.filter(({ kind }) => kind === 'call');
    expect([a.host, b.host, d.host]).toEqual([undefined, undefined, `host ${b.task}`]);
  });

  test('a chain of 3,000 steps stores as much for its last step as for its first', () => {
    const sizes = [];
    const between = (state) => {
      sizes.push(state.takeChanges().length);
      return state;
    };
    const steps = Array.from({ length: 3000 }, (_, at) => sh(`s${at}`, '', at > 0 ? [`s${at - 1}`] : []));
    expect(run(steps.toReversed(), undefined, { between }).succeeded).toHaveLength(3000);
    expect(sizes[2990]).toBeLessThan(sizes[10] * 1.2);
  });
});

describe('a conditional', () => {
  const arms = [sh('probe', 'ms=5'), sh('yes'), sh('after-yes', '', ['yes']), sh('no'), sh('both', '${yes}${no}')];

  test.each([
    ["probe.output == 'probe'", ['probe', 'yes', 'after-yes', 'both:yes:']],
    ['${probe.output} contains other', ['probe', 'no', 'both::no']],
  ])('takes one arm, and the step after both runs: %s', (condition, ran) => {
    expect(
      run([
        ...arms,
        branch('pick', [
          [condition, 'yes'],
          ['default', 'no'],
        ]),
      ]).succeeded,
    ).toEqual(ran);
  });

  test('skips every arm where none matches, and notes a condition that failed', () => {
    const { output, notes } = run(
      [
        ...arms,
        branch('pick', [
          ['probe.output_data.absent', 'yes'],
          ['False', 'no'],
        ]),
      ],
      statuses('pick', 'after-yes', 'both'),
    );
    expect(output).toEqual({ pick: 'completed', 'after-yes': 'skipped', both: 'skipped' });
    expect(notes).toEqual([{ path: 'pick', item: null, message: expect.stringMatching(/counts as false/) }]);
  });

  test('gives its value, and `end` starts nothing more', () => {
    const { output, succeeded } = run(
      [sh('slow', 'ms=9'), sh('late', '', ['slow']), branch('pick', [['default', 'end', "'enough'"]])],
      { value: '${pick}', late: '${late.status}' },
    );
    expect([output, succeeded]).toEqual([{ value: 'enough', late: '' }, ['slow']]);
  });

  test('that was skipped takes its targets along, and one that chose a step wins over one that did not', () => {
    const nested = [
      branch('outer', [
        ['True', 'a'],
        ['default', 'inner'],
      ]),
      branch('inner', [['True', 'b']]),
      sh('a'),
      sh('b'),
    ];
    expect(run(nested).succeeded).toEqual(['a']);
    expect(run([branch('one', [['False', 'a']]), branch('two', [['True', 'a']]), sh('a')]).succeeded).toEqual(['a']);
    expect(run([branch('one', [['True', 'two']]), branch('two', [['False', 'a']]), sh('a')]).succeeded).toEqual([]);
  });
});

describe('a goto', () => {
  test('goes back `max_iterations` times, and what follows the loop waits for its end', () => {
    const steps = [
      sh('work', '${loop.iteration}'),
      goto('again', { target: 'work', max_iterations: 2 }, ['work']),
      sh('use', '${work}'),
      sh('end', '', ['again']),
    ];
    expect(run(steps).succeeded.toSorted()).toEqual(['end', 'use:work:2', 'work:0', 'work:1', 'work:2']);
  });

  test('stops when its guard is false, or when a conditional leads past it', () => {
    const work = sh('work', '${loop.iteration}');
    expect(run([work, goto('again', { target: 'work', condition: "work.output != 'work:1'" })]).succeeded).toEqual([
      'work:0',
      'work:1',
    ]);
    const check = branch('check', [
      ["work.output == 'work:2'", 'ship'],
      ['default', 'again'],
    ]);
    for (const tail of [
      [goto('again', { target: 'work' }), sh('ship')],
      [sh('ship'), goto('again', { target: 'work' })],
    ])
      expect(run([work, check, ...tail]).succeeded).toEqual(['work:0', 'work:1', 'work:2', 'ship']);
  });
});

describe('a parallel step', () => {
  const joined = (join, ...children) => [
    parallel('all', { steps: children.map(({ id }) => id), join, max_concurrency: 2 }),
    ...children,
  ];

  test('keeps to its limit, and lists its steps as they finished', () => {
    const { output, peak } = run(joined('all', sh('a', 'ms=9'), sh('b', 'ms=1'), sh('c', 'ms=1')), {
      text: '${all}',
      n: '${{ all.output_data.completed }}',
    });
    expect([output, peak]).toEqual([{ text: '[b]: b\n---\n[c]: c\n---\n[a]: a', n: 3 }, 2]);
  });

  test('with `any`, cancels the rest at the first that completes', () => {
    const steps = [
      ...joined('any', sh('bad', 'fails=1'), sh('slow', 'ms=99'), sh('quick', 'ms=2'), sh('never')),
      sh('either', '${slow}${quick}'),
      sh('only', '', ['slow']),
      sh('blocked', '', ['bad', 'quick']),
    ];
    const { output, now, succeeded } = run(steps, statuses('bad', 'slow', 'never', 'only', 'blocked'));
    expect([now, succeeded]).toEqual([2, ['quick', 'either::quick']]);
    expect(output).toEqual({ bad: 'failed', slow: 'skipped', never: 'skipped', only: 'skipped', blocked: 'skipped' });
  });

  test.each([
    ['all', 1, /a broke/],
    ['majority', 1, undefined],
    ['majority', 2, /1 of 3 steps completed/],
    ['any', 3, /0 of 3 steps completed/],
  ])('with `%s`, %i failures', (join, failing, message) => {
    const { failure, calls } = run(
      joined(join, ...['a', 'b', 'c'].map((id, at) => sh(id, at < failing ? 'fails=1' : ''))),
    );
    expect([calls.length, failure?.message]).toEqual([3, message && expect.stringMatching(message)]);
  });

  test('lets a step read whichever won, and how the others ended', () => {
    const steps = [
      ...joined('any', sh('bad', 'fails=1'), sh('good', 'ms=1')),
      sh('either', '${bad}${good}'),
      sh('report', '${bad.error}'),
    ];
    expect(run(steps).succeeded).toEqual(['good', 'either::good', 'report:bad broke']);
  });

  test('forgets a failure from before a replay', () => {
    let isBroken = true;
    const afterEnd = ({ status }, run) => {
      isBroken = false;
      return status === 'failed' ? replayOf(run) : undefined;
    };
    const steps = [...joined('any', sh('a'), sh('b', 'ms=9')), sh('z', '', ['a', 'b'])];
    expect(run(steps, statuses('b', 'z'), { afterEnd, isDown: () => isBroken }).output).toEqual({
      b: 'skipped',
      z: 'completed',
    });
  });

  test('leaves a failure for a condition to ask about', () => {
    const steps = [
      ...joined('any', sh('bad', 'fails=1'), sh('good', 'ms=1')),
      branch('pick', [["bad.status == 'failed'", 'mend']]),
      sh('mend'),
    ];
    expect(run(steps).succeeded).toEqual(['good', 'mend']);
  });
});

describe('a for_each step', () => {
  const each = (block, ...children) => [
    forEach('each', { steps: children.map(({ id }) => id), ...block }),
    ...children,
  ];

  test('runs its steps in order for each value, with the iteration before at hand', () => {
    const steps = each(
      { range: '3..4', variable: 'n' },
      sh('a', '${for_each.n} ${previous.b}'),
      sh('b', '${for_each.iteration}'),
    );
    const { succeeded, output } = run(steps, { first: '${a__iter_1}', last: '${b}', text: '${each}' });
    expect(succeeded).toEqual(['a:3:', 'b:1', 'a:4:b:1', 'b:2']);
    expect(output).toEqual({
      first: 'a:3:',
      last: 'b:2',
      text: "for_each 'each': 2/2 iterations completed\niter 1 (n=3): completed\niter 2 (n=4): completed",
    });
  });

  test.each([
    [{ items: ['x', 1.5] }, ['x', '1.5']],
    [{ items: ['${inputs.list}', 'z'] }, ['p', 'q', 'z']],
    [{ items: '${inputs.list}' }, ['p', 'q']],
    [{ items: '${{ [] }}' }, []],
    [{ range: '${{ range(2) }}' }, ['0', '1']],
    [{ range: '${inputs.none}', items: ['x'] }, ['x']],
    [{ range: 7 }, ['7']],
  ])('takes %j', (block, values) => {
    const { succeeded, status } = run(each(block, sh('a', '${for_each.item}')), undefined, {
      inputs: { list: ['p', 'q'] },
    });
    expect([status, succeeded]).toEqual(['completed', values.map((value) => `a:${value}`)]);
  });

  test.each([
    [{ range: '5..1' }, /ascend/],
    [{ range: '1..999999999999' }, /"max_iterations" is 20/],
  ])('refuses %j', (block, message) => expect(run(each(block, sh('a'))).failure.message).toMatch(message));

  test("sees the variable of the loop around it, and keeps no results of an earlier round's iterations", () => {
    const outer = forEach('outer', { steps: ['each'], items: [3, 1], variable: 'iteration' });
    const steps = [outer, ...each({ range: '1..${for_each.iteration}', variable: 'n' }, sh('a', '${for_each.n}'))];
    expect(run(steps, { all: '${a__iter_1}|${a__iter_2}|${each__iter_2.status}' }).output).toEqual({
      all: 'a:1||completed',
    });
    const nested = [
      forEach('outer', { steps: ['each'], items: ['x'], variable: 'o' }),
      ...each({ items: ['y'] }, sh('a', '${for_each.o} ${for_each.item}')),
    ];
    expect(run(nested).succeeded).toEqual(['a:x:y']);
  });

  test('without `fail_fast` gives each value its turn, and a replayed iteration sees its own results', () => {
    let isBroken = true;
    const afterEnd = ({ status }, run) => {
      isBroken = false;
      return status === 'failed' ? replayOf(run) : undefined;
    };
    const steps = each({ range: '1..3', fail_fast: false }, sh('a', '${for_each.item}'), sh('b', '${a}'));
    const { succeeded } = run(steps, undefined, { afterEnd, isDown: (key) => isBroken && key === 'b:a:2' });
    expect(succeeded).toEqual(['a:1', 'b:a:1', 'a:2', 'a:3', 'b:a:3', 'b:a:2']);
  });
});

/** Graphs whose every call has a key of its own. Each step may depend on any before it. */
const graphs = fc
  .array(
    fc.record({
      kind: fc.constantFrom('shell', 'shell', 'parallel', 'for_each', 'conditional'),
      needs: fc.uniqueArray(fc.nat(), { maxLength: 2 }),
      ms: fc.nat(9),
      flag: fc.boolean(),
    }),
    { minLength: 2, maxLength: 7 },
  )
  .map((shapes) =>
    shapes.flatMap(({ kind, needs, ms, flag }, at) => {
      const [id, before] = [`s${at}`, at > 0 ? needs.map((need) => `s${need % at}`) : []];
      const inner = (rest) => [sh(`${id}a`, `ms=${ms} ${rest}`), sh(`${id}b`, flag ? `\${${id}a}` : rest)];
      const steps = [`${id}a`, `${id}b`];
      return {
        shell: () => sh(id, `ms=${ms} ${before.map((one) => `\${${one}.status}`).join(' ')}`),
        parallel: () => [parallel(id, { steps, max_concurrency: 1 + (ms % 2) }, before), ...inner('')],
        for_each: () => [
          forEach(id, { steps, range: '1..2', fail_fast: ms < 5 }, before),
          ...inner('${for_each.item}'),
        ],
        conditional: () => [
          branch(
            id,
            [
              [String(flag), steps[0]],
              ['default', steps[1]],
            ],
            before,
          ),
          sh(steps[0]),
          sh(steps[1]),
        ],
      }[kind]();
    }),
  );

describe('any graph', () => {
  test('does the same when its state is reloaded between any two events, wherever it yields or is cancelled', () => {
    const property = fc.property(
      graphs,
      fc.integer({ min: 1, max: 5 }),
      fc.option(fc.nat(20), { nil: undefined }),
      (steps, every, cancelAt) => {
        const program = programOf([...steps, goto('again', { target: 's1', max_iterations: 1 })]);
        const observe = (options) => {
          const { calls, status, state } = simulate(program, { argsOf, cancelAt, ...options });
          return { calls, status, branches: state.branchCount };
        };
        const plain = observe({});
        expect(plain).toMatchObject({ branches: 1, status: cancelAt === undefined ? 'completed' : expect.any(String) });
        expect(observe({ between: restarting(every) })).toEqual(plain);
        expect(observe({ between: alternating(every), yieldEvery: every })).toEqual(plain);
      },
    );
    fc.assert(property, { seed: 5, numRuns: 100 });
  });

  test('that fails or is cancelled, and is replayed until it completes, does each call once', () => {
    let replays = 0;
    const property = fc.property(
      graphs,
      fc.array(fc.nat(), { maxLength: 4 }),
      fc.option(fc.nat(20), { nil: undefined }),
      (steps, picks, cancelAt) => {
        const program = programOf(steps, statuses(...steps.map(({ id }) => id)));
        const clean = simulate(program, { argsOf });
        const broken = picks.map((pick) => clean.succeeded[pick % clean.succeeded.length]);
        const afterEnd = ({ status }, run) => {
          if (status === 'completed') return undefined;
          replays += 1;
          broken.shift();
          return replayOf(run);
        };
        const replayed = simulate(program, {
          argsOf,
          cancelAt,
          afterEnd,
          isDown: (key) => broken.includes(key),
          between: restarting(3),
        });
        expect([replayed.succeeded.toSorted(), replayed.output]).toEqual([clean.succeeded.toSorted(), clean.output]);
      },
    );
    fc.assert(property, { seed: 11, numRuns: 150 });
    expect(replays).toBeGreaterThan(150);
  });
});
