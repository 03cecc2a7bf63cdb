import type { BinaryOperator, UnaryOperator } from './ast.ts';
import { ValueError } from './errors.ts';
import type { Limits } from './limits.ts';
import { checkTextLength, shorten, toText } from './values/text.ts';
import { describe, equals, type Value } from './values/value.ts';

export function finite(number: number): number {
  if (!Number.isFinite(number)) throw new ValueError(`the result is ${number}, not a finite number`);
  // JSON has no negative zero, and a value must be the same after it is stored.
  return number || 0;
}

/** Unlike JavaScript's, arithmetic refuses null and blank text: a misspelt key must not count as zero. */
function toNumber(value: Value, operator: string): number {
  if (typeof value === 'number') return value;
  const number = typeof value === 'object' || (typeof value === 'string' && !value.trim()) ? Number.NaN : Number(value);
  if (!Number.isNaN(number)) return number;
  const found = typeof value === 'string' ? `the text ${JSON.stringify(shorten(value, 40))}` : describe(value);
  throw new ValueError(`"${operator}" needs a number, but got ${found}`);
}

function looselyEquals(left: Value, right: Value): boolean {
  const converts = typeof left !== 'object' && typeof right !== 'object' && typeof left !== typeof right;
  return converts ? Number(left) === Number(right) : equals(left, right);
}

/** Negative, zero or positive; NaN, which fails every comparison, where text is not a number. */
function order(left: Value, right: Value): number {
  if (typeof left === 'string' && typeof right === 'string') return left < right ? -1 : Number(left > right);
  const container = [left, right].find((side) => side !== null && typeof side === 'object');
  if (container) throw new ValueError(`${describe(container)} has no order to compare by`);
  return Number(left) - Number(right);
}

function add(left: Value, right: Value, limits: Limits): Value {
  if (typeof left !== 'string' && typeof right !== 'string') return finite(toNumber(left, '+') + toNumber(right, '+'));
  const [start, end] = [toText(left, limits), toText(right, limits)];
  checkTextLength(start.length + end.length, limits);
  return start + end;
}

type Binary = (left: Value, right: Value, limits: Limits) => Value;

const arithmetic =
  (operator: string, compute: (left: number, right: number) => number): Binary =>
  (left, right) =>
    finite(compute(toNumber(left, operator), toNumber(right, operator)));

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
  '-': arithmetic('-', (left, right) => left - right),
  '*': arithmetic('*', (left, right) => left * right),
  '/': arithmetic('/', (left, right) => left / right),
  '%': arithmetic('%', (left, right) => left % right),
  '**': arithmetic('**', (left, right) => left ** right),
};

export const UNARY: Record<UnaryOperator, (operand: Value) => Value> = {
  '!': (operand) => !operand,
  '-': (operand) => finite(-toNumber(operand, '-')),
  '+': (operand) => finite(toNumber(operand, '+')),
};
