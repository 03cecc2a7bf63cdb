import { calculate, finite, negate, type Operator } from './arithmetic.ts';
import type { BinaryOperator, UnaryOperator } from './ast.ts';
import { ValueError } from './errors.ts';
import type { Limits } from './limits.ts';
import { DECIMAL } from './values/decimal.ts';
import { type AnyNumber, compareNumbers, exactNumber, isNumber } from './values/numeral.ts';
import { withoutTags } from './values/tags.ts';
import { checkTextLength, shorten, toText } from './values/text.ts';
import { describe, equals, isContainer, type Value } from './values/value.ts';

/** As JavaScript converts a value, but decimal text keeps its digits. NaN where it is no number. */
function convert(value: Value): AnyNumber {
  if (isNumber(value)) return value;
  const written = typeof value === 'string' ? value.trim() : '';
  return DECIMAL.test(written) && (Number.isFinite(Number(written)) || !/e/i.test(written))
    ? exactNumber(written)
    : Number(value);
}

/** Unlike JavaScript's, arithmetic refuses null and blank text: a misspelt key must not count as zero. */
function toNumber(value: Value, operator: string): AnyNumber {
  if (isNumber(value)) return value;
  const number =
    typeof value === 'object' || (typeof value === 'string' && !value.trim()) ? Number.NaN : convert(value);
  if (!Number.isNaN(number)) return typeof number === 'number' ? finite(number) : number;
  const found = typeof value === 'string' ? `the text ${JSON.stringify(shorten(value, 40))}` : describe(value);
  throw new ValueError(`"${operator}" needs a number, but got ${found}`);
}

function looselyEquals(left: Value, right: Value): boolean {
  const converts = [left, right].every((side) => side !== null && !isContainer(side));
  return converts && typeof left !== typeof right ? order(left, right) === 0 : equals(left, right);
}

/** Negative, zero or positive; NaN, which fails every comparison, where text is not a number. */
function order(left: Value, right: Value): number {
  if (typeof left === 'number' && typeof right === 'number') return left - right;
  if (typeof left === 'string' && typeof right === 'string') {
    const [first, second] = [withoutTags(left), withoutTags(right)];
    return first < second ? -1 : Number(first > second);
  }
  const container = [left, right].find(isContainer);
  if (container) throw new ValueError(`${describe(container)} has no order to compare by`);
  const [first, second] = [convert(left), convert(right)];
  const isOdd = [first, second].some((side) => typeof side === 'number' && !Number.isFinite(side));
  return isOdd ? Number(first) - Number(second) : compareNumbers(first, second);
}

function add(left: Value, right: Value, limits: Limits): Value {
  if (typeof left !== 'string' && typeof right !== 'string')
    return calculate('+', toNumber(left, '+'), toNumber(right, '+'));
  const [start, end] = [toText(left, limits), toText(right, limits)];
  checkTextLength(start.length + end.length, limits);
  return start + end;
}

type Binary = (left: Value, right: Value, limits: Limits) => Value;

const arithmetic =
  (operator: Operator): Binary =>
  (left, right) =>
    calculate(operator, toNumber(left, operator), toNumber(right, operator));

export const BINARY: Record<Exclude<BinaryOperator, '&&' | '||' | '??'>, Binary> = {
  '==': looselyEquals,
  '!=': (left, right) => !looselyEquals(left, right),
  '===': equals,
  '!==': (left, right) => !equals(left, right),
  '<': (left, right) => order(left, right) < 0,
  '<=': (left, right) => order(left, right) <= 0,
  '>': (left, right) => order(left, right) > 0,
  '>=': (left, right) => order(left, right) >= 0,
  '+': add,
  '-': arithmetic('-'),
  '*': arithmetic('*'),
  '/': arithmetic('/'),
  '%': arithmetic('%'),
  '**': arithmetic('**'),
};

export const UNARY: Record<UnaryOperator, (operand: Value) => Value> = {
  '!': (operand) => !operand,
  '-': (operand) => negate(toNumber(operand, '-')),
  '+': (operand) => toNumber(operand, '+'),
};
