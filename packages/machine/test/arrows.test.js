// What the compiler and replay make of an arrow function's parameters.
import { DEFAULT_LIMITS, decode, encode, parseTemplate } from '@stepwell/expressions';
import { compile, secretName } from '@stepwell/language';
import { describe, expect, test } from 'vitest';
import { computeDeferred, computeOperands } from '../src/deferred.ts';
import { readsKey } from '../src/index.ts';
import { picksIn } from '../src/replay/picks.ts';
import { compileOrThrow, simulate } from './simulator.js';

const callWith = (source) => `secrets: [KEY]\nsteps:\n  a:\n    call: t.do\n    args: {v: '\${${source}}'}`;

test('a parameter is no variable, inside its arrow function or outside', () => {
  const text = 'steps: {a: {return: "${[list.map([1], row => row + rate), row]}"}}';
  expect(() => compileOrThrow(text)).toThrow(
    /^[^}]*unknown variable \\"rate[^}]*\},[^}]*unknown variable \\"row[^}]*\}\]$/,
  );
  const [step] = compileOrThrow(callWith('list.map([1], (step, secrets) => step + secrets)')).steps;
  expect([readsKey(step), step.operands]).toEqual([false, undefined]);
});

test("an item's arrow function reads the variables around it", () => {
  const program = compileOrThrow(`steps:
  a: {assign: {rate: 10, n: 0}}
  b: {parallel: {in: [[1, 2], [3]], as: part, result: all, yield: "\${list.map(part, n => n * rate)}", steps: {c: {assign: {z: 1}}}}}
  d: {return: "\${all}"}`);
  expect(simulate(program).output).toEqual([[10, 20], [30]]);
  expect(program.steps.find(({ kind }) => kind === 'fork').reads.toSorted()).toEqual(['part', 'rate']);
});

describe('with a secret', () => {
  test.each([
    ['list.map(args.rows, (r, i) => [r.id + args.step + i, secrets.KEY])', '[[11,"a,b"],[13,"a,b"]]'],
    ['list.map(text.split(secrets.KEY, ","), s => s + args.step)', '["a10","b10"]'],
    ['list.map([1], n => secrets.KEY + list.map(args.rows, r => r.id + n))', '["a,b[2,3]"]'],
    ['[secrets.KEY, list.map(args.rows, r => uuid.v4().length)]', '["a,b",[36,36]]'],
  ])('the worker computes %s', (source, expected) => {
    const [step] = compileOrThrow(callWith(source)).steps;
    const args = decode('{"rows":[{"id":1},{"id":2}],"step":10}');
    const operands = computeOperands(step.operands, { limits: DEFAULT_LIMITS, random: () => 0, read: () => args });
    const read = (name) => (name === secretName('KEY') ? 'a,b' : undefined);
    expect(encode(computeDeferred(step.args, operands, { limits: DEFAULT_LIMITS }, read).get('v'))).toBe(expected);
  });

  test.each([
    'list.map(args.rows, r => [uuid.v4(), secrets.KEY])',
    'list.map([secrets.KEY], s => math.randint(0, s.length))',
  ])('%s is refused', (source) => expect(() => compileOrThrow(callWith(source))).toThrow('cannot draw random values'));
});

test.each([
  ['list.some(pages, p => p.status == 404)', true],
  ['list.filter(pages, p => p.status == 200).length', true],
  ['list.map(pages, p => p.status == 200 ? p.body : null)[0].id', true],
  ['list.find(list.sortBy(pages, p => p.body), p => p.body).status', true],
  ['list.map(pages, p => {code: p.status, text: p.body})[0].text', false],
  ['list.map(pages, page => page.body)', false],
  ['list.map([{status: 1}], page => page.status)', false],
])('that %s handles the status of a call is %s', (source, isHandled) => {
  const parameter = { required: false, check: () => undefined };
  const parameters = new Map([
    ['url', parameter],
    ['raiseForStatus', parameter],
  ]);
  const text = `steps:
  a: {call: http.get, args: {url: u}, result: page}
  b: {assign: {pages: ["\${page}"]}}
  c: {return: '\${${source}}'}`;
  const catalog = { names: [], find: () => ({ parameters }) };
  const { program } = compile(text, { defaultName: 'w', catalog, limits: DEFAULT_LIMITS });
  expect(JSON.stringify(program.steps[0].args).includes('raiseForStatus')).toBe(isHandled);
});

test.each([
  ['list.map(array.range(i, i + 2), at => rows[at])', [{ from: 'rows', by: ['i'] }]],
  ['list.find(rows, (row, at) => at == i)', [{ from: 'rows', by: ['i'] }]],
  ['list.map(pages, page => page.rows[i])', [{ from: 'pages', by: ['i'] }]],
  ['list.filter(rows, (i, at) => i.id == wanted)', []],
])('replay knows what %s takes by position', (source, expected) => {
  const { expression } = parseTemplate(`\${${source}}`, DEFAULT_LIMITS);
  expect(picksIn(expression).map(([, pick]) => pick)).toEqual(expected);
});
