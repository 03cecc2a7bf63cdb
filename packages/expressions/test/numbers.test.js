import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_LIMITS, decode, encode, evaluate, parseJson, parseTemplate, readReplyFields } from '../src/index.ts';

function compute(source, variables = '{}') {
  const known = parseJson(variables);
  const scope = { limits: DEFAULT_LIMITS, read: (name) => known.get(name) };
  return encode(evaluate(JSON.parse(JSON.stringify(parseTemplate(`\${${source}}`, DEFAULT_LIMITS).expression)), scope));
}

const VARIABLES = '{"id":9007199254740993,"rate":1.123456789012345678,"by":{"9007199254740993":"found"}}';

test.each([
  [
    '[id - 1, id + 1, -id, id * 10, id % 10]',
    '[9007199254740992,9007199254740994,-9007199254740993,90071992547409930,3]',
  ],
  [
    '[9007199254740991 + 2, 94906267 * 94906267, 2 ** 64, 10 ** 21]',
    '[9007199254740993,9007199515875289,18446744073709551616,1000000000000000000000]',
  ],
  ['[id / 3, id / 2, 1 / 3, 7 / 2]', '[3002399751580331,4503599627370496.5,0.3333333333333333,3.5]'],
  ['1123456789012345678 / 1e18', '1.123456789012345678'],
  ['math.floor((10 ** 40 - 1) / 10 ** 30)', '9999999999'],
  [
    '[id == 9007199254740992, id > 9007199254740992, id == "9007199254740993", id === "9007199254740993"]',
    '[false,true,true,false]',
  ],
  ['[rate == 1.1234567890123456780, rate < 1.123456789012345679, -rate < 0]', '[true,true,true]'],
  [
    '[+"9007199254740993", "9007199254740993" - 1, "id " + id]',
    '[9007199254740993,9007199254740992,"id 9007199254740993"]',
  ],
  ['[by[id], map.has(by, id), text.padStart(id, 17, "0")]', '["found",true,"09007199254740993"]'],
  [
    '[math.abs(-id), math.max(id, id - 1), math.min(rate, 2), math.sum([id, 1, 1])]',
    '[9007199254740993,9007199254740993,1.123456789012345678,9007199254740995]',
  ],
  [
    '[math.round(rate, 17), math.floor(id + 0), math.ceil(9007199254740993.1), math.floor(-9007199254740993.1)]',
    '[1.12345678901234568,9007199254740993,9007199254740994,-9007199254740994]',
  ],
  [
    '[math.round(1.005, 2), math.round(-1.005, 2), math.round(1250, -2), math.round(0.004, 1), math.round(1.5, 900)]',
    '[1.01,-1,1300,0,1.5]',
  ],
  [
    'list.sort(list.unique([id, 1, id - 1, 9007199254740993.0, 10 ** 21, 1e21]))',
    '[1,9007199254740992,9007199254740993,1000000000000000000000]',
  ],
  ['[rate + 0, time.format(1767225600.123456789)]', '[1.1234567890123457,"2026-01-01T00:00:00Z"]'],
])('%s is %s', (source, expected) => expect(compute(source, VARIABLES)).toBe(expected));

test.each([
  ['id / 0', 'not a finite number'],
  ['9 ** 9 ** 9', 'up to 4300 digits'],
  ['array.range(id, id + 2)', 'counts only up to'],
])('%s is an error', (source, message) => expect(() => compute(source, VARIABLES)).toThrow(message));

test('arithmetic and comparison on whole numbers agree with BigInt', () => {
  const whole = fc.oneof(fc.bigInt(-(2n ** 54n), 2n ** 54n), fc.bigInt(), fc.bigInt(-99n, 99n));
  const property = fc.property(whole, whole, (a, b) => {
    fc.pre(b !== 0n);
    const floor = (a - (((a % b) + b) % b)) / b;
    const given = compute('[a + b, a - b, a * b, a % b, math.floor(a / b), a < b, a == b]', `{"a":${a},"b":${b}}`);
    expect(given).toBe(`[${[a + b, a - b, a * b, a % b, floor, a < b, a === b]}]`);
  });
  fc.assert(property, { seed: 17, numRuns: 2000 });
});

test('a number keeps its digits when it is read, stored and read again', () => {
  const long = fc.stringMatching(/^-?[1-9]\d{0,25}\.\d{18,30}[1-9](e-[1-9]\d?)?$|^-?[1-9]\d{0,400}$/);
  fc.assert(
    fc.property(long, (written) => void expect(encode(decode(encode(parseJson(written))))).toBe(written)),
    { seed: 17, numRuns: 1000 },
  );
  expect(encode(decode(encode(parseJson('[1e-400,1.10,1e3,-0,2.0,9007199254740993.00,9.007199254740993e15]'))))).toBe(
    '[1e-400,1.1,1000,0,2,9007199254740993,9007199254740993]',
  );
});

test("an agent's reply in YAML keeps a long fraction", () => {
  const fields = readReplyFields('FINAL_OUTPUT:\nrate: 1.123456789012345678\nwhole: 2.0', DEFAULT_LIMITS);
  expect(encode(fields)).toBe('{"rate":1.123456789012345678,"whole":2.0}');
});
