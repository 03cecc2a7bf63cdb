import { DECIMAL } from '../../values/decimal.ts';
import { floatValue, MAX_DIGITS, Numeral, numeralOf } from '../../values/numeral.ts';
import type { Value } from '../../values/value.ts';
import { power, ratio } from './fractions.ts';
import { fail, typeName } from './types.ts';

/** While it is computed with, an integer is a bigint and a float is a number. */
export type Numeric = bigint | number;

const MAX_POWER_OPERAND = 1000;

const tooLong = (): never => fail(`an integer has more than ${MAX_DIGITS} digits`);

export function numericOf(value: Value): Numeric | undefined {
  if (typeof value === 'boolean') return BigInt(value);
  if (typeof value === 'number') return Number.isInteger(value) && Math.abs(value) < 1e21 ? BigInt(`${value}`) : value;
  if (!(value instanceof Numeral)) return undefined;
  if (value.text.length > MAX_DIGITS + 1) tooLong();
  return value.isInteger ? BigInt(value.text) : Number(value.text);
}

export function fromNumeric(numeric: Numeric): Value {
  if (typeof numeric === 'number') return floatValue(toFloat(numeric));
  const digits = String(numeric);
  return digits.length > MAX_DIGITS + Number(numeric < 0) ? tooLong() : numeralOf(digits);
}

export function toFloat(numeric: Numeric): number {
  const float = Number(numeric);
  return Number.isFinite(float) ? float : fail('the result is not a finite number');
}

/** The number that text spells in decimals, white space around it aside. */
export function readNumber(text: string): number | Numeral | undefined {
  const written = text.trim();
  if (written.length > MAX_DIGITS || !DECIMAL.test(written)) return undefined;
  return /[.e]/i.test(written) && !Number.isFinite(Number(written)) ? undefined : numeralOf(written);
}

export function needInteger(value: Value | undefined, user: string): number {
  const numeric = numericOf(value ?? null);
  if (typeof numeric === 'bigint') return Number(numeric);
  return fail(`${user} needs an integer, but got ${numeric === undefined ? typeName(value ?? null) : 'a float'}`);
}

export function calculate(operator: string, left: Numeric, right: Numeric): Numeric {
  if (['/', '//', '%'].includes(operator) && Number(right) === 0) fail('division by zero');
  if (operator === '**' && [left, right].some((side) => Math.abs(Number(side)) > MAX_POWER_OPERAND)) {
    fail(`"**" takes numbers from -${MAX_POWER_OPERAND} to ${MAX_POWER_OPERAND}`);
  }
  const onIntegers = INTEGER_OPERATORS[operator];
  if (onIntegers && typeof left === 'bigint' && typeof right === 'bigint') return onIntegers(left, right);
  const onFloats = FLOAT_OPERATORS[operator] ?? fail(`"${operator}" needs integers, but got a float`);
  return onFloats(toFloat(left), toFloat(right));
}

const modulo = (left: bigint, right: bigint): bigint => ((left % right) + right) % right;
const shift = (count: bigint): bigint => (count < 0 ? fail('a shift cannot be negative') : count);

const INTEGER_OPERATORS: Record<string, (left: bigint, right: bigint) => Numeric> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': ratio,
  '//': (left, right) => (left - modulo(left, right)) / right,
  '%': modulo,
  '**': (left, right) => (right < 0 ? power(Number(left), Number(right)) : left ** right),
  '&': (left, right) => left & right,
  '|': (left, right) => left | right,
  '^': (left, right) => left ^ right,
  '<<': (left, right) => (right > 4 * MAX_DIGITS ? tooLong() : left << shift(right)),
  '>>': (left, right) => left >> shift(right),
};

/** The quotient comes from the exact remainder: `1 // 0.1` is 9, though `1 / 0.1` rounds to 10. */
function divide(left: number, right: number): [quotient: number, remainder: number] {
  const rest = left % right;
  const wraps = rest !== 0 && rest < 0 !== right < 0;
  const quotient = (left - rest) / right - Number(wraps);
  const whole = Math.floor(quotient) + Number(quotient - Math.floor(quotient) > 0.5);
  return [whole || 0 * (left / right), wraps ? rest + right : rest || 0 * right];
}

const FLOAT_OPERATORS: Record<string, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
  '//': (left, right) => divide(left, right)[0],
  '%': (left, right) => divide(left, right)[1],
  '**': power,
};
