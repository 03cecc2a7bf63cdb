import { describe, expect, test } from 'vitest';
import { NUMERAL } from '../src/ast.ts';
import {
  applyEdit,
  DEFAULT_LIMITS,
  decode,
  encode,
  evaluate,
  FUNCTIONS,
  GRAPH_FUNCTIONS,
  member,
  parseTemplate,
  SET_MEMBER,
} from '../src/index.ts';

const VARIABLES = '{"n":7,"s":"héllo","list":[1,2,3],"m":{"b":1,"2":true,"deep":{"xs":[]}},"none":null}';

function run(text, limits = {}) {
  const variables = decode(VARIABLES);
  const scope = {
    limits: { ...DEFAULT_LIMITS, ...limits },
    now: 1_767_225_600_999,
    random: () => 0.5,
    read: (name) => variables.get(name),
    edit({ name, path }, edits) {
      for (const edit of edits) applyEdit(path.reduce(member, variables.get(name)), edit);
    },
  };
  return { json: encode(evaluate(parseTemplate(text, scope.limits).expression, scope)), variables };
}
const json = (source, limits) => run(`\${${source}}`, limits).json;

describe('operators', () => {
  test.each([
    ['1 + 2 * 3 - 4 / 2', '5'],
    ['(1 + 2) * 3', '9'],
    ['10 - 3 - 2', '5'],
    ['2 ** 3 ** 2', '512'],
    ['7 % 4', '3'],
    ['-0', '0'],
    ['1 + 2 + "a" + 1 + 2', '"3a12"'],
    ['"" + list + m.deep + none', '"[1,2,3]{\\"xs\\":[]}null"'],
    ['+"12" + 1', '13'],
    ['"3" * 2', '6'],
    ['1 == "1"', 'true'],
    ['1 === "1"', 'false'],
    ['none == false', 'false'],
    ['{a: 1, b: [2]} == {b: [2], a: 1}', 'true'],
    ['list != [1, 2]', 'true'],
    ['"10" < "9"', 'true'],
    ['"10" < 9', 'false'],
    ['"x" >= 1', 'false'],
    ['0 || "" || "last"', '"last"'],
    ['0 && none.key', '0'],
    ['0 ?? 1', '0'],
    ['![]', 'false'],
    ['n > 5 ? n < 6 ? "a" : "b" : "c"', '"b"'],
    ['m.absent', 'null'],
    ['list[9]', 'null'],
    ['m[2]', 'true'],
    ['none?.a.b', 'null'],
    ['[s.length, list.length, "abc"[0]]', '[5,3,"a"]'],
    ['{z: 1, 2: 2, [s]: 3, "a b": 4,}', '{"z":1,"2":2,"héllo":3,"a b":4}'],
    ['"\\u00e9\\x41\\u{1F600}\\n\\"\\d"', '"éA😀\\n\\"\\\\d"'],
  ])('%s is %s', (source, expected) => expect(json(source)).toBe(expected));

  test.each([
    ['1 / 0', /not a finite number/],
    ['m.typo * 2', /"\*" needs a number, but got null/],
    ['+"abc"', /needs a number, but got the text "abc"/],
    ['list + list', /needs a number, but got a list/],
    ['list < 1', /no order/],
    ['none.key', /cannot read "key" of null/],
    ['s.key', /json\.decode/],
    ['nosuch', /"nosuch" has not been set/],
    ['math.abs("1")', /math\.abs needs a number as argument 1, but got text/],
    ['array.set(list, 3, 0)', /no index 3 in a list of 3/],
    ['array.range(0, 5, 0)', /steps of 0/],
    ['json.decode("{a")', /not valid JSON: .* line 1, column 2/],
    ['json.decode("[1, ]")', /a comma with nothing after it/],
    ['time.parse("2026-02-30T00:00:00Z")', /not a time/],
    ['time.parse("2026-02-03T00:00:00")', /with an offset/],
    ['time.format(0, "Mars/Olympus")', /not a time zone/],
    ['text.matchRegex(s, "(")', /not an RE2 pattern/],
    ['text.urlDecode("%ff")', /UTF-8/],
    ['base64.decode("*")', /not Base64/],
    ['text.encode(s, "latin1")', /only charset/],
  ])('%s fails', (source, message) => expect(() => json(source)).toThrow(message));
});

describe('functions', () => {
  const CASES = [
    ['array.fill(list, 0)', '[0,0,0]'],
    ['array.length(list)', '3'],
    ['[array.range(3), array.range(2, 4), array.range(5, 0, -2), array.range(3, 1)]', '[[0,1,2],[2,3],[5,3,1],[]]'],
    ['array.push([1], [2])', '[1,[2]]'],
    ['array.set([1, 2], 1, "x")', '[1,"x"]'],
    ['list.concat([1], [2])', '[1,[2]]'],
    ['list.prepend([2], 1)', '[1,2]'],
    ['list.extend([1], [2, 3])', '[1,2,3]'],
    ['list.chunk(list, 2)', '[[1,2],[3]]'],
    ['list.contains([[1]], [1])', 'true'],
    ['list.flatten([[1, [2]], 3])', '[1,[2],3]'],
    ['list.pluck([{a: 1}, null, {}], "a")', '[1,null,null]'],
    ['list.reverse(list)', '[3,2,1]'],
    ['list.slice(list, -2)', '[2,3]'],
    ['[list.sort([10, 9, 1]), list.sort([{k: "b"}, {k: "a"}], "k")]', '[[1,9,10],[{"k":"a"},{"k":"b"}]]'],
    ['list.unique([1, "1", {a: 1, b: 2}, 1, {b: 2, a: 1}])', '[1,"1",{"a":1,"b":2}]'],
    ['[map.get(m, "b"), map.get(m, "x"), map.get(m, "x", 0), map.get({a: null}, "a", 5)]', '[1,null,0,null]'],
    ['[map.has({a: null}, "a"), map.has(m, "toString")]', '[true,false]'],
    ['map.keys(m)', '["b","2","deep"]'],
    ['map.values({a: 1})', '[1]'],
    ['map.put({b: 1}, 1, 2)', '{"b":1,"1":2}'],
    ['map.delete({a: 1, b: 2}, "a")', '{"b":2}'],
    ['map.merge({a: {x: 1}}, {a: {y: 2}})', '{"a":{"y":2}}'],
    ['map.mergeNested({a: {x: 1}, b: 1}, {a: {y: 2}, b: {}})', '{"a":{"x":1,"y":2},"b":{}}'],
    ['[math.abs(-2), math.ceil(-0.5), math.floor(1.9), math.sqrt(9), math.pow(2, 3)]', '[2,0,1,3,8]'],
    ['[math.max(1, 2), math.min(1, 2), math.sum(list), math.randint(1, 3)]', '[2,1,6,2]'],
    ['[math.round(2.5), math.round(1.005, 2), math.round(1234, -2), math.round(5, 400)]', '[3,1.01,1200,5]'],
    ['json.encode({名: "東京", 1: [null]})', '"{\\"名\\":\\"東京\\",\\"1\\":[null]}"'],
    [`json.decode('{"b":1,"1":9007199254740993,"c":1e21}')`, '{"b":1,"1":9007199254740993,"c":1e+21}'],
    ['[base64.encode(s), base64.decode("aMOpbGxv")]', '["aMOpbGxv","héllo"]'],
    ['text.decode(text.encode(s), "UTF-8")', '"héllo"'],
    ['text.from(1.5)', '"1.5"'],
    ['[text.contains(s, "él"), text.startsWith(s, "é"), text.endsWith(s, "lo")]', '[true,false,true]'],
    ['text.findAll("aaaa", "aa")', '[0,2]'],
    ['text.join([1, "a"], ", ")', '"1, a"'],
    ['[text.split("a,,b", ","), text.split("a😀", "")]', '[["a","","b"],["a","😀"]]'],
    ['[text.substring(s, 1, 3), text.substring(s, -4, 99), text.substring(s, 3, 1)]', '["él","héllo",""]'],
    ['text.replaceAll("a.b.c", ".", "$&")', '"a$&b$&c"'],
    ['text.padStart(7, 3, "0")', '"007"'],
    ['[text.toLower("ÀB"), text.toUpper(s), text.trim(" a ")]', '["àb","HÉLLO","a"]'],
    [
      '[text.urlEncode("a b&é!"), text.urlEncodePlus("a b+"), text.urlDecode("a+b%2B")]',
      '["a%20b%26%C3%A9%21","a+b%2B","a b+"]',
    ],
    ['text.matchRegex("abc123", "\\d+")', 'true'],
    ['text.findAllRegex("a1b22", "[0-9]+")', '["1","22"]'],
    ['text.replaceAllRegex("😀a1 b2", "([a-z])(\\d)", "$2$1$$")', '"😀1a$ 2b$"'],
    ['time.now()', '1767225600'],
    [
      '[time.format(0), time.format(0, "Asia/Tokyo"), time.format(0, "America/St_Johns")]',
      '["1970-01-01T00:00:00Z","1970-01-01T09:00:00+09:00","1969-12-31T20:30:00-03:30"]',
    ],
    ['[time.parse("1970-01-01T09:00:01.5+09:00"), time.parse("1970-01-02")]', '[1.5,86400]'],
    ['time.date(0, "America/New_York")', '"1969-12-31"'],
    ['time.parts(0, "Asia/Tokyo")', '{"year":1970,"month":1,"day":1,"hour":9,"minute":0,"second":0,"weekday":4}'],
    ['[time.add(0.5, 2, "days"), time.between(0, 7199, "hours"), time.startOf(90000, "day")]', '[172800.5,1,86400]'],
    ['[list.map(list, x => x * n), list.filter(list, (x, i) => i != 1)]', '[[7,14,21],[1,3]]'],
    ['[list.find(list, x => x > 1), list.find(list, x => x > n)]', '[2,null]'],
    ['[list.some(list, x => x > 2), list.every(list, x => x > 2), list.every([], x => false)]', '[true,false,true]'],
    ['[list.groupBy(list, x => x % 2), list.sortBy(list, x => -x)]', '[{"1":[1,3],"0":[2]},[3,2,1]]'],
    ['uuid.nil()', '"00000000-0000-0000-0000-000000000000"'],
    ['uuid.v4()', '"80808080-8080-4080-8080-808080808080"'],
    ['text.substring(uuid.v7(), 0, 15)', '"019b76da-abe7-7"'],
  ];

  test.each(CASES)('%s is %s', (source, expected) => expect(json(source)).toBe(expected));

  test('each has a case above', () => {
    const untested = [...FUNCTIONS.keys()].filter((name) => !CASES.some(([source]) => source.includes(`${name}(`)));
    expect(untested).toEqual([...Object.values(GRAPH_FUNCTIONS), NUMERAL, SET_MEMBER]);
  });

  test('array.push and array.set change their variable, and no other function does', () => {
    const { variables } = run(
      '${[array.push(array.push(m.deep.xs, 1), 2), array.set(list, 0, 9), list.concat(list, 4), map.put(m, "b", 0)]}',
    );
    expect(encode([variables.get('list'), variables.get('m')])).toBe('[[9,2,3],{"b":1,"2":true,"deep":{"xs":[1,2]}}]');
  });

  test('a pattern that would backtrack for ever ends', () => {
    expect(json(`text.matchRegex("${'a'.repeat(200)}!", "^(a+)+$")`)).toBe('false');
  });
});

describe('templates', () => {
  test.each([
    ['${n}', '7'],
    [' ${n}', '" 7"'],
    ['$${n} for ${list} }', '"$7 for [1,2,3] }"'],
    ['${"}" + {a: "{"}.a}', '"}{"'],
    ['${{a: 1}}', '{"a":1}'],
    ['${"${n}"}', '"${n}"'],
  ])('%s is %s', (text, expected) => expect(run(text).json).toBe(expected));
});

describe('no way out', () => {
  test.each(['m.constructor', 'm.__proto__', 'm["size"]', 'm.get'])('%s is null', (source) =>
    expect(json(source)).toBe('null'),
  );

  test.each(['list.constructor', 's.constructor', 'list["__proto__"]', 'n.toFixed', 'process', 'globalThis'])(
    '%s fails',
    (source) => {
      expect(() => json(source)).toThrow(/cannot read|has not been set/);
    },
  );

  test.each([
    'm.constructor.constructor("1")()',
    'eval("1")',
    'list.forEach(n)',
    'math["abs"](1)',
    'this',
    'math.constructor(1)',
  ])('%s does not parse', (source) =>
    expect(() => parseTemplate(`\${${source}}`, DEFAULT_LIMITS)).toThrow(/no function|only functions|not part of/),
  );

  test('__proto__ is a key like any other', () => {
    expect(json(`map.mergeNested({}, json.decode('{"__proto__":{"bad":1}}'))`)).toBe('{"__proto__":{"bad":1}}');
    expect({}.bad).toBeUndefined();
  });
});

describe('syntax errors', () => {
  test.each([
    ['!', 3],
    ['*x', 2],
    ['||x', 2],
    ['()', 3],
    ['.', 3],
    ['f(1', 5],
    ['a b', 4],
    ['1, 2', 3],
    ['', 2],
    ['1 +', 5],
    ['a;', 3],
    ['math.max(1 2)', 13],
    ['[1,,2]', 5],
    ['(1, 2)', 4],
    ['{a: 1 b: 2}', 8],
    ['a = 1', 4],
    ['a | b', 2],
    ['“a”', 2],
    ['math.abs()', 2],
    ['1e999', 2],
  ])('${%s} is refused at offset %i', (source, offset) => {
    expect(() => parseTemplate(`\${${source}}`, DEFAULT_LIMITS)).toThrow(expect.objectContaining({ offset }));
  });

  test.each([
    ['${Math.floor(1)}', 'did you mean "math.floor"?'],
    ['${parseInt(s)}', 'write +value'],
    ['${a and b}', 'write &&'],
    ['${{ a.b }}', 'write ${…}, not ${{ … }}'],
  ])('%s comes with advice', (text, hint) => {
    expect(() => parseTemplate(text, DEFAULT_LIMITS)).toThrow(expect.objectContaining({ hint }));
  });
});

describe('limits', () => {
  test('an expression may be 8 KiB, however many operators that is', () => {
    expect(json(`${'1+'.repeat(4095)}11`)).toBe('4106');
    expect(() => json(`${'1+'.repeat(4096)}1`)).toThrow(/8 KiB for one expression/);
  });

  test.each(['(', '[', '-', '{a:', '1?1:', '2**'])('deep nesting of %s is refused, not a stack overflow', (opener) => {
    expect(() => json(`${opener.repeat(2000)}1`)).toThrow(/nested too deeply/);
  });

  test.each([
    'array.range(1e15)',
    'text.padStart("", 1e12)',
    'json.encode(array.fill(array.range(1000), array.fill(array.range(1000), array.range(1000))))',
    'text.replaceAll(text.padStart("", 9000), " ", text.padStart("", 9000))',
    'text.replaceAllRegex(text.padStart("", 9000), " ", text.padStart("", 9000))',
    'text.split(text.padStart("", 20000), " ")',
    'json.decode(text.padStart("", 5000, "["))',
  ])('%s is refused before it is built', (source) => {
    expect(() => json(source, { listElements: 10_000, variablesBytes: 2 ** 20 })).toThrow(
      expect.objectContaining({ code: 'limit' }),
    );
  });
});
