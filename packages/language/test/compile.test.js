import { DEFAULT_LIMITS, decode, encode } from '@stepwell/expressions';
import { describe, expect, test } from 'vitest';
import { checkInputs, compile, formatDiagnostics, parseDurationMs, readInput } from '../src/index.ts';

const parameter = (required, check = () => undefined) => ({ required, check });
const GET = {
  parameters: new Map([
    ['url', parameter(true, (url) => (typeof url === 'string' ? undefined : 'must be text'))],
    ['raiseForStatus', parameter(false)],
  ]),
};
const catalog = { names: ['http.get', 'my.job'], find: (name) => ({ 'http.get': GET, 'my.job': {} })[name] };

const load = (text) => compile(text, { defaultName: 'w', catalog, limits: DEFAULT_LIMITS });
const faults = (text) =>
  load(text).diagnostics.map(
    ({ line, column, message, hint }) => `${line}:${column} ${message}${hint ? ` / ${hint}` : ''}`,
  );

test("all of a file's faults come at once, each with its place and a suggestion", () => {
  const text = `prioritee: 1
steps:
  first:
    call: http.gte
    next: thrid
  second:
    assign: {total: 1}
    retry: {attempts: 0, delay: soon}
  third:
    return: "\${totl + (1 +)}"
  fourth:
    return: \${totl}
`;
  expect(load(text).program).toBeUndefined();
  expect(faults(text)).toEqual([
    '1:1 unknown key "prioritee" in a workflow / did you mean "priority"?',
    '4:11 there is no action "http.gte" / did you mean "http.get"?',
    '5:11 there is no step "thrid" in this list or one around it / did you mean "third"?',
    '8:23 "attempts" must be a whole number from 1 to 1,000,000, but is "0"',
    '8:33 "delay" must be a duration such as 500ms, 30s, 1h30m or 2d, but is "soon"',
    '10:27 expected expression after +',
    '12:15 unknown variable "totl" / did you mean "total"?',
  ]);
  expect(formatDiagnostics('w.yaml', text, load(text).diagnostics.slice(-1))).toBe(
    [
      'w.yaml:12:15: unknown variable "totl"',
      '  12 |     return: ${totl}',
      '     |               ^',
      '     = did you mean "total"?',
    ].join('\n'),
  );
});

describe('a fault is named', () => {
  test.each([
    ['', /needs "steps"/],
    ['steps:\nfirst: {return: 1}', /"steps" is empty/],
    ['steps:\n  - a: {return: 1}', /map of named steps, not a list/],
    ['steps:\n  a:\n  return: 1', /where the name of a step should be/],
    ['steps:\n  a: {}\n  a: {}', /^3:3 "a" is already given on line 2/],
    ['steps:\n\ta: {}', /^2:1 .*tab/],
    ['name:\u00a0w\nsteps: {}', /^1:1 .*non-breaking space/],
    ['```yaml\nsteps: {}\n```', /Markdown code fence/],
    ['steps: {}\n---\nsteps: {}', /second YAML document/],
    ['steps:\n  a:\n    return: ${1 ? 2 : 3}', /put it in quotes: "\$\{1 \? 2 : 3\}"/],
    ['steps:\n  a: {return: ${args}}', /needs quotes \/ write "\$\{args\}"/],
    ['steps:\n  a:\n    return: ${"no. #1"}', /start of a comment/],
    ['steps: {a: {return: 0100001}}', /leading zero/],
    ['triggers:\n  - cron: @daily\nsteps: {a: {}}', /needs quotes \/ write "@daily"/],
    ['steps: {a: {return: .inf}}', /not a finite number/],
    ['steps: {a: {return: 1, raise: 2}}', /both "return" and "raise"/],
    ['steps: {a: {assign: {x: 1}, result: y}}', /it goes beside "call"/],
    ['steps: {a: {assign: {my-name: 1}}}', /cannot be the name of a variable/],
    ['steps: {a: {call: my.job, result: "${r}"}}', /write the name alone: r/],
    ['steps: {a: {call: http.get}}', /needs "url"/],
    ['steps: {a: {call: http.get, args: {ulr: x}}}', /^[^\n]*did you mean "url"\?$/],
    ['steps: {a: {call: http.get, args: {url: 5}}}', /"url" must be text/],
    ['steps: {a: {call: my.job, timeout: 0}}', /above zero/],
    ['steps: {a: {switch: [{condition: args.x > 1, return: 1}]}}', /plain text here/],
    ['steps: {a: {switch: [{condition: "${args.x} == 1", return: 1}]}}', /inside one \$\{…\}/],
    ['steps: {a: {for: {in: 5, as: i, steps: {}}}}', /"in" must be a list/],
    ['steps: {a: {next: break}}', /not inside a loop/],
    ['steps: {a: {parallel: {branches: [{b: {next: z}}]}}, z: {}}', /cannot leave a parallel branch/],
    ['steps: {a: {parallel: {in: [], as: i, steps: {b: {next: break}}}}}', /cannot stop the other items/],
    ['steps: {a: {parallel: {in: [], as: i, steps: {b: {assign: {x: 1}}}}}, z: {return: "${x}"}}', /unless "shared"/],
    ['steps: {a: {return: "${step.idempotencyKey}"}}', /only in the "args" of a call/],
    ['steps: {"a\\0b": {}}', /printable/],
    ['concurrency: {limit: 1, key: "${x}"}\nsteps: {a: {assign: {x: 1}}}', /can read only args, not "x"/],
    ['args: {n: {type: nubmer}}\nsteps: {a: {}}', /did you mean "number"/],
    ['args: {n: {type: number, default: many}}\nsteps: {a: {}}', /default of "n" must be a number/],
    ['args: {n: {enum: [1, 2], default: 3}}\nsteps: {a: {}}', /must be one of 1, 2/],
  ])('in %j', (text, message) => {
    expect(load(text).program).toBeUndefined();
    expect(faults(text).join('\n')).toMatch(message);
  });

  test.each(['!', '*x', '||x', '()', '.', 'f(1', 'a b', '1, 2'])(
    'in the expression %s, with its line and column',
    (source) => {
      expect(faults(`steps:\n  a:\n    return: '\${${source}}'`)).toEqual([expect.stringMatching(/^3:(1[6-9]) /)]);
    },
  );

  test('at its own place inside a folded or escaped value', () => {
    expect(faults('steps:\n  a:\n    return: >\n      ${1 +\n        nope}\n')).toEqual([
      '5:9 unknown variable "nope"',
    ]);
    expect(faults('steps:\n  a:\n    return: "${\\"x\\" + nope}"\n')).toEqual(['3:24 unknown variable "nope"']);
  });
});

test('reading an undeclared argument is a warning', () => {
  const { program, diagnostics } = load('args: {count: {}}\nsteps: {a: {return: "${args.cuont}"}}');
  expect(program).toBeDefined();
  expect(diagnostics).toEqual([expect.objectContaining({ severity: 'warning', hint: 'did you mean "count"?' })]);
});

describe('files past a limit', () => {
  const doubling = Array.from({ length: 20 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n');
  test.each([
    ['a self-merging anchor', 'steps: &s {<<: *s}', /inside its own anchor/],
    ['20 levels of doubling aliases', `x-0: &a0 [lol]\n${doubling}\nsteps: {}`, /aliases .* 1 MiB for a workflow file/],
    [
      '5,000 nested brackets',
      `steps: {a: {return: ${'['.repeat(5000)}${']'.repeat(5000)}}}`,
      /limit of 64 for nesting/,
    ],
    [
      'nesting through an alias',
      `x-a: &a ${'['.repeat(40)}${']'.repeat(40)}\nx-b: ${'['.repeat(30)}*a${']'.repeat(30)}`,
      /limit of 64/,
    ],
    ['more than 1 MiB', `# ${'x'.repeat(2 ** 20)}`, /1 MiB for a workflow file/],
  ])('%s', (_, text, message) => expect(faults(text)).toEqual([expect.stringMatching(message)]));
});

describe('a variable that a branch changes', () => {
  const flow = (after, shared = '[]') => `steps:
  init: {assign: {x: []}}
  fan: {parallel: {in: [1], as: i, shared: ${shared}, steps: {b: {assign: {_: "\${array.push(x, i)}"}}}}}
  ${after}`;
  test('must be shared where it is read afterwards', () => {
    expect(faults(flow('z: {return: "${x}"}'))).toEqual([
      expect.stringMatching(/^3:86 "x" is changed inside a parallel step/),
    ]);
    expect(faults(flow('y: {switch: [{condition: "${args.a}", assign: {x: 1}}]}\n  z: {return: "${x}"}'))).toHaveLength(
      1,
    );
    expect(faults(flow('z: {return: "${x}"}', '[x]'))).toEqual([]);
  });
  test('may be its own where the old value is never read again', () => {
    expect(faults(flow('y: {assign: {x: 1}}\n  z: {return: "${x}"}'))).toEqual([]);
  });
});

describe('an error status is left to the file', () => {
  const get = (result) => `{call: http.get, args: {url: u}, result: ${result}}`;
  const lenient = (steps) =>
    load(`steps: {${steps}}`)
      .program.steps.filter(({ args }) => args?.name === 'map.merge')
      .map(({ name }) => name);
  test.each([
    [`a: ${get('r')}, z: {return: "\${r.body}"}`, []],
    [`a: ${get('r')}, z: {return: "\${json.decode(r.body).status + r.headers.status}"}`, []],
    [`a: ${get('r')}, z: {return: "\${r.statusCode}"}`, ['a']],
    [`a: ${get('r')}, b: {assign: {last: {page: "\${r}"}}}, z: {return: "\${(last.page ?? {}).status}"}`, ['a']],
    [`a: ${get('r')}, b: {assign: {data: "\${json.decode(r.body)}"}}, z: {return: "\${data.status}"}`, []],
    [
      'a: {try: {call: http.get, args: {url: u}, result: r, next: z}, finally: {assign: {s: "${r.status}"}}}, z: {return: "${s}"}',
      ['a'],
    ],
    [`a: ${get('r')}, z: {assign: {s: "\${r.status}"}}`, []],
    [`a: ${get('r')}, b: ${get('r')}, z: {return: "\${r.status}"}`, ['b']],
    [`a: ${get('r')}, b: {assign: {s: "\${r}"}}, z: {return: "\${s.status}"}`, ['a']],
    [
      `a: {assign: {r: null}}, b: {switch: [{condition: "\${r?.status}", return: 1}]}, c: {call: http.get, args: {url: u}, result: r, next: b}`,
      ['c'],
    ],
    [
      `f: {parallel: {in: [1], as: i, result: all, steps: {a: ${get('p')}, b: ${get('q')}}}}, z: {for: {in: "\${all}", as: one, steps: {y: {return: "\${one.status}"}}}}`,
      ['b'],
    ],
  ])('in %s by %j', (steps, names) => expect(lenient(steps)).toEqual(names));
});

test('steps keep their written order and get paths that edits elsewhere do not change', () => {
  const { program } = load(
    'x-base: &base {call: my.job}\nsteps: {"2": {<<: *base}, "1": {try: {steps: {"a/b": {}}}, except: {}}}',
  );
  expect(program.first).toBe('2');
  expect(program.steps.map(({ path }) => path).sort()).toEqual(['1', '1/except', '1/try', '1/try/a%2Fb', '2']);
});

test('line ends and quoted numbers do not change the program', () => {
  const text = 'priority: 5\nsteps:\n  a:\n    return: |\n      one\n      two\n';
  expect(load(text.replaceAll('\n', '\r\n').replace('5', '"5"')).program).toEqual(load(text).program);
});

test.each([
  ['500ms', 500],
  ['1h30m', 5_400_000],
  ['2d', 172_800_000],
  [1.1, 1100],
  ['30 s', 30_000],
  [5.5e-17, 0],
  ['1500us', 2],
  ['', undefined],
  ['5x', undefined],
  ['1h30', undefined],
  ['-1', undefined],
  ['1e400', undefined],
  ['99999999d', undefined],
])('the duration %j is %s ms', (written, ms) => expect(parseDurationMs(written)).toBe(ms));

describe('inputs', () => {
  const { program } = load(`meta:
  args:
    n: {type: number, required: true}
    zip: {type: str, default: 0100}
    mode: {type: string, enum: [fast, safe]}
    ids: {type: array}
steps: {a: {}}`);
  const check = (json, limits) => encode(checkInputs(program, decode(json), { ...DEFAULT_LIMITS, ...limits }));

  test('get their defaults', () => expect(check('{"n":0}')).toBe('{"n":0,"zip":"0100"}'));

  test('are refused all at once', () => {
    expect(() => check('{"mdoe":1,"mode":"slow","ids":{}}')).toThrow(
      [
        'w has no input "mdoe"; did you mean "mode"?',
        'the input "n" is required',
        'the input "mode" must be one of "fast", "safe", but is "slow"',
        'the input "ids" must be a JSON array, but is a map',
      ].join('\n'),
    );
  });

  test('may be exactly as large as the limit', () => {
    expect(check('{"n":1,"zip":"12345678"}', { valueBytes: 10 })).toContain('12345678');
    expect(() => check('{"n":1,"zip":"123456789"}', { valueBytes: 10 })).toThrow(
      /"zip" comes to 11 bytes, over the limit of 10 bytes/,
    );
  });

  test('are read as their declared type', () => {
    const read = [
      ['n', '1.5'],
      ['n', 'many'],
      ['zip', '007'],
      ['ids', '[1]'],
    ].map(([name, text]) => readInput(program, name, text));
    expect(read).toEqual([1.5, 'many', '007', [1]]);
  });

  test.for([
    ['1', ['7', '-0.5', '007', '7 up', 'true', '[1]'], [7, -0.5, '007', '7 up', 'true', '[1]']],
    ['false', ['true', 'False', 'Tea', '7'], [true, false, 'Tea', '7']],
    ['[]', ['[1]', '[x', '7'], [[1], '[x', '7']],
    ['"1"', ['7', '"7"'], ['7', '"7"']],
    [undefined, ['7', 'null'], ['7', 'null']],
  ])('are read like the default %s where they have no type', ([defaultJson, typed, expected]) => {
    const inputs = [{ name: 'n', required: false, defaultJson }];
    expect(typed.map((text) => readInput({ inputs }, 'n', text))).toEqual(expected);
  });
});

describe("what a parallel's branches give", () => {
  const ASSIGN = '{a: {assign: {x: 1}}}';
  const CALL = '{a: {call: my.job}}';
  const fanOut = (steps, more = '') =>
    `steps:\n  each:\n    parallel:\n      ${more}\n      in: [1]\n      as: n\n      steps: ${steps}`;
  const inner = (more = '') => `{inner: {parallel: {in: [1], as: m, steps: ${CALL}, ${more}}}}`;
  const UNFILLED =
    '4:7 nothing can fill this "result": its branches have no call, and no parallel with a "result" / add "yield: ${…}" to say what each branch gives';

  test('a yield needs a result, and knows only the variables of its branch', () => {
    expect(faults(fanOut(CALL, 'yield: ${n}'))).toEqual([
      '4:7 "yield" has no list to fill / add "result: NAME" beside it',
    ]);
    expect(faults(fanOut(CALL, 'yield: ${nothing}\n      result: all'))).toEqual([
      expect.stringMatching(/^4:16 unknown variable "nothing"/),
    ]);
  });

  test('a result that nothing can fill is a fault', () => {
    expect(faults(fanOut(ASSIGN, 'result: all'))).toEqual([UNFILLED]);
    expect(faults(fanOut(inner(), 'result: all'))).toEqual([UNFILLED]);
  });

  test("a call, a yield or an inner parallel's result fills it", () => {
    expect(faults(fanOut(CALL, 'result: all'))).toEqual([]);
    expect(faults(fanOut(ASSIGN, 'result: all\n      yield: ${x}'))).toEqual([]);
    expect(faults(fanOut(inner('result: some'), 'result: all'))).toEqual([]);
  });
});
