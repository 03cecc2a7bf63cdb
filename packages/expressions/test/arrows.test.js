import { describe, expect, test } from 'vitest';
import { DEFAULT_LIMITS, decode, encode, evaluate, parseTemplate } from '../src/index.ts';

const VARIABLES = decode('{"x":100,"rows":[{"id":1,"k":"b"},{"id":2,"k":"10"},{"id":3,"k":"b"},{"id":4,"k":"2"}]}');

const parse = (source) => parseTemplate(`\${${source}}`, DEFAULT_LIMITS).expression;

function run(source, { limits, random = () => 0.5 } = {}) {
  const scope = { limits: { ...DEFAULT_LIMITS, ...limits }, now: 5000, random, read: (name) => VARIABLES.get(name) };
  return evaluate(JSON.parse(JSON.stringify(parse(source))), scope);
}

test.each([
  ['[list.map([1], x => x), x]', '[[1],100]'],
  ['list.map([x], x => x + 1)', '[101]'],
  ['list.map([1, 2], x => list.map([10], (y, i) => x + y + i))', '[[11],[12]]'],
  ['list.map([[1], [2]], x => [list.map(x, x => -x), x])', '[[[-1],[1]],[[-2],[2]]]'],
  ['list.map([1], list => {x: list, [list]: list.concat([], x)})', '[{"x":1,"1":[100]}]'],
  ['list.map([0, 1], ( é )=>é ? ({a: 1}) : "(a) => b")', '["(a) => b",{"a":1}]'],
  ['list.map([null], y => y?.a ?? time.now())', '[5]'],
  ['list.filter([0, "", null, false, [], "0"], y => y)', '[[],"0"]'],
  ['[list.some([1, null], y => y + 1), list.every([0, null], y => y * 1)]', '[true,false]'],
  ['list.find([0, null], y => y + 1)', '0'],
  ['list.pluck(list.sortBy(rows, r => r.k), "id")', '[2,4,1,3]'],
  [
    'list.sortBy([9007199254740993, 1e30, 9007199254740992, -0.5, 9007199254740992.5], n => n)',
    '[-0.5,9007199254740992,9007199254740992.5,9007199254740993,1e+30]',
  ],
  ['map.keys(list.groupBy(rows, r => r.k))', '["b","10","2"]'],
  ['list.groupBy([1, 2, 3], n => n > 1)', '{"false":[1],"true":[2,3]}'],
  ['list.groupBy([1, 2], n => 9007199254740991 + n)', '{"9007199254740992":[1],"9007199254740993":[2]}'],
  ['[list.sortBy([], n => n), list.groupBy([], n => n)]', '[[],{}]'],
])('%s is %s', (source, expected) => expect(encode(run(source))).toBe(expected));

test.each([
  ['list.sortBy([1, "2"], y => y)', 'element 0 gave a number and element 1 gave text'],
  ['list.sortBy(rows, r => r.missing)', 'element 0 gave null; give a missing key a value with ??'],
  ['list.groupBy(rows, r => r.id < 3 || r)', 'element 2 gave a map'],
  ['list.map({}, y => y)', 'list.map needs a list as argument 1, but got a map'],
])('%s fails', (source, message) => expect(() => run(source)).toThrow(message));

test.each([
  ['y => y', 'can only be the second argument of one of list.map'],
  ['list.map(rows, [y => y])', 'can only be the second argument'],
  ['list.map(rows, y => z => y)', 'can only be the second argument'],
  ['list.map(y => y, rows)', 'can only be the second argument'],
  ['list.sort(rows, y => y)', 'can only be the second argument'],
  ['list.map(rows, "id")', 'needs an arrow function as argument 2'],
  ['rows.map(y => y)', 'there is no function "rows.map"'],
  ...['()', '(a, b, c)', '(a, a)', '(a b)', 'null', '1'].map((head) => [`list.map(rows, ${head} => 1)`, 'x => … or']),
  ['list.map(rows, y => array.push(rows, y))', 'array.push changes its list in place'],
  ['list.map(rows, y => [array.set(y, 0, 1)])', 'array.set changes its list in place'],
])('%s does not load', (source, message) => expect(() => parse(source)).toThrow(message));

test('a variable is read once for each walk, so the next one sees a change', () => {
  let reads = 0;
  const scope = { limits: DEFAULT_LIMITS, read: () => ++reads };
  const source = '[list.map([1, 2], y => list.map([1], z => n)), list.map([1, 2], y => n)]';
  expect(encode(evaluate(parse(source), scope))).toBe('[[[1],[1]],[2,2]]');
});

describe('random values', () => {
  const draw = (list, random) => run(`list.map(${list}, y => [uuid.v4(), uuid.v4()])`, { random });

  test('all differ, and take four draws however many they are', () => {
    let draws = 0;
    const ids = draw('array.fill(array.range(100), 0)', () => ++draws / 10).flat();
    expect([new Set(ids).size, draws]).toEqual([200, 4]);
  });

  test('stay with their element under the same draws, and only then', () => {
    expect(draw('["late", "a", "b"]').slice(1)).toEqual(draw('["a", "b"]'));
    expect(draw('["a"]', () => 0.25)).not.toEqual(draw('["a"]'));
  });

  test('cover their range', () => {
    expect(run('list.sort(list.unique(list.map(array.range(99), y => math.randint(1, 3))))')).toEqual([1, 2, 3]);
  });
});

describe('limits', () => {
  const limits = { expressionWork: 100_000 };
  /** Calls `body` a thousand times, with a long list, a large map and a long text. */
  const repeat = (body) =>
    `list.map([array.range(500)], big => list.map([list.groupBy(big, n => n)], index => list.map([text.padStart("", 9000)], long =>
      list.filter(array.range(1000), y => ${body}).length)))[0][0][0]`;

  test('a hundredth of the limit maps and filters a hundredth of a million elements', () => {
    const source = 'list.filter(list.map(array.range(1e4), n => {id: n, twice: n * 2}), r => r.twice % 4 == 0).length';
    expect(run(source, { limits: { expressionWork: DEFAULT_LIMITS.expressionWork / 100 } })).toBe(5000);
  });

  test.each([
    'list.every(big, z => true)',
    'list.contains(big, -1)',
    'list.concat(big, y)',
    'list.slice(big, 1)',
    'map.put(index, "a", 1)',
    'big == big',
    '"" + big',
    'long < long',
    'index[long]',
    'array.range(500)',
    'text.matchRegex(long, "x")',
    'text.matchRegex("", "x" + y)',
    '7 ** 4000',
    'uuid.v4()',
    'time.add(y, 1, "day", "Europe/Rome")',
  ])('the work of %s counts', (body) => {
    const message = expect.stringContaining(
      "100,000 for the work of one expression's arrow functions (setting limits.expressionWork)",
    );
    expect(() => run(repeat(body), { limits })).toThrow(expect.objectContaining({ code: 'limit', message }));
  });

  test.each([
    'map.get(index, y, 1)',
    '!map.has(index, -1)',
    'array.length(big) && big[1] && long.length',
    'big != null',
    'list.some(big, z => true)',
    'text.matchRegex("ab", "b")',
  ])('%s does not pay for what it leaves alone', (body) => expect(run(repeat(body), { limits })).toBe(1000));

  test('the arrow functions of one expression share the limit', () => {
    const half = 'list.every(array.range(30000), y => true)';
    expect(run(half, { limits })).toBe(true);
    expect(() => run(`${half} && ${half}`, { limits })).toThrow('limits.expressionWork');
  });

  test('results that repeat a large value stop at the limit on variables', () => {
    expect(() => run('list.map(array.range(1e5), y => rows)', { limits: { variablesBytes: 10_000 } })).toThrow(
      /an arrow function's results would go over .*variablesBytes/,
    );
  });

  test('results stop at the limit on lists and maps', () => {
    const source =
      'list.map([array.fill(array.range(1000), [])], empties => list.map(array.range(1300), y => empties))';
    expect(() => run(source)).toThrow('lists and maps, over the limit of 1,200,000');
  });

  test('a value that doubles at each level is not walked to its end', () => {
    const doubled = `${'list.map('.repeat(60)}[1]${', y => [y, y])'.repeat(60)}`;
    expect(() => run(doubled, { limits })).toThrow('limits.expressionWork');
  });
});
