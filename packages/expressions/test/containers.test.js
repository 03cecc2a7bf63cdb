import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  checkContainers,
  checkListLengths,
  checkLists,
  DEFAULT_LIMITS,
  decode,
  encode,
  exactNumber,
  parseJson,
  withoutWholeFloats,
} from '../src/index.ts';

const listOf = (json, count) => `[${`${json},`.repeat(count - 1)}${json}]`;

test.each([
  ['{}', 1_200_000, '1,200,001'],
  ['[[]]', 600_000, '1,200,001'],
  ['{"a":1}', 2_000_000, '2,000,001'],
  ['["\\\\"]', 1_200_000, '1,200,001'],
])('too many of %s are refused before any is read', (json, count, found) => {
  // A reader would stop at the first character.
  expect(() => parseJson(`?${listOf(json, count)}`)).toThrow(
    expect.objectContaining({
      code: 'limit',
      message: expect.stringContaining(`has ${found} lists and maps, over the limit of 1,200,000`),
    }),
  );
});

test.each([
  ['the most lists and maps', () => listOf('{}', 1_199_999)],
  ['brackets in text', () => JSON.stringify(`"${'{['.repeat(1_000_000)}`)],
  ['more rows, in proportion to their bytes', () => listOf('{"id":"1234567"}', 2_000_000)],
])('JSON may hold %s', (_, make) => {
  expect(() => checkContainers(make())).not.toThrow();
});

test('a value that was not read from JSON has the same limit', () => {
  const repeated = (value, count) => Array(count).fill(value);
  expect(checkLists(repeated([], 1_199_999), DEFAULT_LIMITS).length).toBe(1_199_999);
  expect(() => checkLists(repeated([], 1_200_000), DEFAULT_LIMITS)).toThrow('1,200,001 lists and maps');
  expect(checkLists(repeated(['twelve bytes'], 1_300_000), DEFAULT_LIMITS).length).toBe(1_300_000);
});

test('what is stored already is read whatever it holds', () => {
  expect(checkListLengths(decode(listOf('[]', 1_200_000)), DEFAULT_LIMITS).length).toBe(1_200_000);
});

test('only the parts with a whole float are copied to be rid of it', () => {
  const json = '{"a":[{"b":1},12345678901234567890],"c":[[2],{"d":2.0,"e":3}]}';
  const given = decode(json);
  const plain = withoutWholeFloats(given);
  expect([encode(given), encode(plain)]).toEqual([json, json.replace('2.0', '2')]);
  expect(plain.get('a')).toBe(given.get('a'));
  expect(plain.get('c')[0]).toBe(given.get('c')[0]);
});

test('a short number is read as it is with zeros that make it long', () => {
  const parts = [fc.integer({ min: -99_999, max: 99_999 }), fc.nat(99_999), fc.integer({ min: -120, max: 120 })];
  const property = fc.property(...parts, (whole, fraction, exponent) => {
    for (const end of ['', `e${exponent}`])
      expect(exactNumber(`${whole}.${fraction}${end}`)).toStrictEqual(
        exactNumber(`${whole}.${fraction}${'0'.repeat(16)}${end}`),
      );
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
