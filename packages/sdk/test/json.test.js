import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExact, stringifyExact } from '../src/json.ts';

test('only a number that a double would round gets another type', () => {
  const read = parseExact(
    '[9007199254740993,9007199254740993.00,0.3333333333333333,1e+21,1.50,1e-400,"\\\\","9007199254740993"]',
  );
  expect(read.map((one) => typeof one).join()).toBe('bigint,bigint,number,number,number,object,string,string');
  expect(stringifyExact(read)).toBe(
    '[9007199254740993,9007199254740993,0.3333333333333333,1e+21,1.5,1e-400,"\\\\","9007199254740993"]',
  );
});

test('any JSON beside a long number is read and written as the built-in JSON does', () => {
  const property = fc.property(fc.json({ stringUnit: 'binary' }), (json) => {
    const whole = `[${json},"\\"1234567890123456789",-1.123456789012345678]`;
    expect(stringifyExact(parseExact(whole))).toBe(whole);
  });
  fc.assert(property, { seed: 17, numRuns: 500 });
});

test('a toJSON that other code has given BigInt does not put quotes around it', ({ onTestFinished }) => {
  BigInt.prototype.toJSON = function () {
    return String(this);
  };
  onTestFinished(() => void delete BigInt.prototype.toJSON);
  expect(stringifyExact({ id: 2n ** 60n })).toBe('{"id":1152921504606846976}');
});
