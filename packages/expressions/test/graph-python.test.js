// The expected texts are what Python 3.11 prints.
import { expect, test } from 'vitest';
import { DEFAULT_LIMITS, parseJson, pythonJson, pythonText } from '../src/index.ts';
import { world } from './graph-support.js';

const { run } = world('{"inputs": {"id": 12345678901234567891, "share": 4.0, "box": {"keys": 1, "w": null}}}');

test.each([
  [
    'inputs.id + 1, inputs.share, inputs.share * 2, 10 ** 20, 10 ** 21, 1e21',
    '12345678901234567892, 4.0, 8.0, 100000000000000000000, 1000000000000000000000, 1e+21',
  ],
  ['9 / 3, -9 // 2, 9 % -4, 1 // 0.1, -5.5 % 2, 0.0 * -1', '3.0, -5, -3, 9.0, 0.5, -0.0'],
  ['10 ** -4, 5.0 ** -5, 2 ** 3 ** 2, -3 ** 2, 10 ** 400 / 10 ** 399', '0.0001, 0.00032, 512, -9, 10.0'],
  ['1 + 2 * 3 << 1 | 1, 6 & 3 ^ 1, ~5, 0xff, True & False, True + 1', '15, 3, -6, 255, False, 2'],
  ['3 > 2 > 2, 1 < 2 == 2.0, not 1 == 2, 2 ** 53 + 1 == 2.0 ** 53', 'False, True, True, False'],
  ["0 or [] or 'z', 'a' and 0, 1 if '' else 2 if () else 3", "'z', 0, 3"],
  ["None is None, 0 is not None, 1 not in [True], 'bc' in 'abc'", 'True, True, False, True'],
  ["[1, 2] < [1, 2, 0], (1,) == [1], {'a': 1} == {'a': 1.0}, '\\uffff' < '😀'", 'True, False, True, True'],
  ["(), (1,), (1, 2) + (3,), [0] * 2, 2 * 'ab'", "(), (1,), (1, 2, 3), [0, 0], 'abab'"],
  ["'a😀bc'[1], 'a😀bc'[::-1], [1, 2, 3, 4][-3:-1], (1, 2, 3)[::2], 'abc'[5:]", "'😀', 'cb😀a', [2, 3], (1, 3), ''"],
  ["'\\x41\\u00e9\\101\\d', r'a\\n', '\\0\\u200b'", "'AéA\\\\d', 'a\\\\n', '\\x00\\u200b'"],
  [
    "format(0.375, '.2f'), format(3.5, '.0f'), format(1e22, '.1f'), format(99999.5, '.4e')",
    "'0.38', '4', '10000000000000000000000.0', '1.0000e+05'",
  ],
  [
    "format(-1234.5, '012,.1f'), format(255, '#06x'), format(0.5, '+.0%'), format('é', '*^4')",
    "'-0,001,234.5', '0x00ff', '+50%', '*é**'",
  ],
  [
    "format(1234.0, 'g'), format(1e-5, 'G'), format(100.0, '.3'), format(2.0, '5'), format(65, 'c')",
    "'1234', '1E-05', '1e+02', '  2.0', 'A'",
  ],
  ["'%5.1f|%-4s|%+04d|%r|%%' % (2.25, None, 7.9, 'x'), '%(a)s' % {'a': [1]}", "\"  2.2|None|+007|'x'|%\", '[1]'"],
  [
    "int(' -1_000 '), int(1e20), int(True), float('.5'), bool(0.0), str(1e15)",
    "-1000, 100000000000000000000, 1, 0.5, False, '1000000000000000.0'",
  ],
  [
    "list({'a': 1}), tuple('ab'), dict([('k', 1)]), len(set([1, 1.0, 'a'])), set([1, 2]) - set([1])",
    "['a'], ('a', 'b'), {'k': 1}, 2, {2}",
  ],
  ['list(range(10, 0, -4)), list(range(2, 1))', '[10, 6, 2], []'],
  [
    "' a  b '.split(), 'a,b,c'.rsplit(',', 1), 'a\\r\\nb\\n'.splitlines(), 'k=v=w'.partition('=')",
    "['a', 'b'], ['a,b', 'c'], ['a', 'b'], ('k', '=', 'v=w')",
  ],
  [
    "'xxaxx'.strip('x'), ' a '.rstrip(), 'v1.md'.removesuffix('.md'), 'aaa'.replace('a', '$&', 2)",
    "'a', ' a', 'v1', '$&$&a'",
  ],
  [
    "'-5'.zfill(4), 'ab'.center(5, '.'), 'one two'.title(), '12'.isdigit(), ''.isalpha()",
    "'-005', '..ab.', 'One Two', True, False",
  ],
  ["'😀ab'.find('b'), 'ab'.find('', 3), 'aaa'.count('aa'), 'ab'.startswith(('x', 'a'))", '2, -1, 1, True'],
  [
    "list(inputs.box.items()), inputs.box.get('w', 1), inputs.box.get('x'), [4, 5].index(5)",
    "[('keys', 1), ('w', None)], None, None, 1",
  ],
])('%s is %s', (source, expected) => {
  expect(run(`str([${source}])`, 'expression')).toBe(`[${expected}]`);
});

test.each([
  ["'3' + 3", /does not take text and a number/],
  ["'3' < 4", /no order/],
  ['[1] + (2,)', /a list and a tuple/],
  ['3 % 0.0', /division by zero/],
  ['1e308 * 10', /not a finite number/],
  ['(-8) ** 0.5', /not a finite number/],
  ['1001 ** 2', /from -1000 to 1000/],
  ['999 ** 999 * 999 ** 999', /more than 4300 digits/],
  ['1 << 10 ** 30', /more than 4300 digits/],
  ['1.5 & 1', /needs integers/],
  ["'ab' * 50001", /longer than 100,000/],
  ['range(0, 20002, 2)', /at most 10,000/],
  ['range(1, 2, 0)', /cannot be zero/],
  ['pad(1, 1001)', /up to 1000/],
  ["format(1, '1001')", /up to 1000/],
  ["format(1.5, 'd')", /does not suit a float/],
  ["'%d %d' % 1", /too few/],
  ["'%d' % (1, 2)", /too many/],
  ["int('2.0')", /not an integer/],
  ["float('nan')", /not a number/],
  ['[1][1]', /out of range/],
  ['[1][0.0]', /needs an integer/],
  ['[1].append(2)', /no method "append"/],
  ["'a'.constructor", /cannot read the key "constructor" of text/],
  ['inputs.box.__proto__', /is missing/],
  ['len(1, 2)', /takes 1 argument, not 2/],
  ["'-'.join([1])", /needs text/],
])('%s fails', (source, message) => {
  expect(() => run(source, 'expression')).toThrow(message);
});

test('a value prints as Python or as spaced JSON', () => {
  const value = parseJson('{"é": [3.0, 1e-7, null, true, "a\\n\'b"]}', { keepsWholeFloats: true });
  expect(pythonJson(value, DEFAULT_LIMITS)).toBe('{"é": [3.0, 1e-07, null, true, "a\\n\'b"]}');
  expect(pythonText(value, DEFAULT_LIMITS)).toBe(`{'é': [3.0, 1e-07, None, True, "a\\n'b"]}`);
});
