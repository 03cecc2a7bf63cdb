import { checkLimit, formatCount, type Limits } from '../../limits.ts';
import { mapFrom } from '../../values/keys.ts';
import { checkListLength, sizeOf } from '../../values/size.ts';
import type { Value } from '../../values/value.ts';
import { identityOf, setOf } from './compare.ts';
import { calculate, fromNumeric, needInteger, numericOf } from './numbers.ts';
import { formatPercent } from './percent.ts';
import { lengthOf } from './sequences.ts';
import { checkLength, fail, isTrue, shaped, shapeOf, typeName } from './types.ts';

const MAX_REPEATED_LENGTH = 100_000;

export function applyUnary(operator: string, operand: Value): Value {
  if (operator === 'not') return !isTrue(operand);
  const numeric = numericOf(operand) ?? fail(`"${operator}" needs a number, but got ${typeName(operand)}`);
  if (operator === '~') return fromNumeric(typeof numeric === 'bigint' ? ~numeric : fail('"~" needs an integer'));
  return fromNumeric(operator === '-' ? -numeric : numeric);
}

export function applyBinary(operator: string, left: Value, right: Value, limits: Limits): Value {
  if (typeof left === 'boolean' && typeof right === 'boolean' && '&|^'.includes(operator)) {
    return Boolean(calculate(operator, BigInt(left), BigInt(right)));
  }
  const [first, second] = [numericOf(left), numericOf(right)];
  if (first !== undefined && second !== undefined) return fromNumeric(calculate(operator, first, second));
  if (operator === '%' && typeof left === 'string') return formatPercent(left, right, limits);
  if (operator === '*' && isSequence(left) && second !== undefined) return repeat(left, right, limits);
  if (operator === '*' && isSequence(right) && first !== undefined) return repeat(right, left, limits);
  if (operator === '|' && left instanceof Map && right instanceof Map) return mapFrom([...left, ...right]);
  if (operator === '+' && typeof left === 'string' && typeof right === 'string') {
    checkLength(left.length + right.length, limits);
    return left + right;
  }
  if (Array.isArray(left) && Array.isArray(right) && shapeOf(left) === shapeOf(right)) {
    checkListLength(left.length + right.length, limits);
    if (operator === '+' && shapeOf(left) !== 'set') return shaped(shapeOf(left) ?? 'list', left.concat(right));
    if ('&|^-'.includes(operator) && shapeOf(left) === 'set') return combineSets(operator, left, right);
  }
  return fail(`"${operator}" does not take ${typeName(left)} and ${typeName(right)}`);
}

function isSequence(value: Value): value is string | Value[] {
  return typeof value === 'string' || (Array.isArray(value) && shapeOf(value) !== 'set');
}

function repeat(sequence: string | Value[], times: Value, limits: Limits): Value {
  const count = Math.min(Math.max(0, needInteger(times, '"*"')), MAX_REPEATED_LENGTH + 1);
  if (lengthOf(sequence) * count > MAX_REPEATED_LENGTH) {
    fail(`"*" makes nothing longer than ${formatCount(MAX_REPEATED_LENGTH)}`);
  }
  if (typeof sequence === 'string') return sequence.repeat(count);
  // Repeating is cheap, but whatever walks the result pays for each repeat.
  checkLimit(limits, 'valueBytes', sizeOf(sequence, limits.valueBytes) * count, 'the list');
  return shaped(shapeOf(sequence) ?? 'list', Array.from({ length: count }, () => sequence).flat());
}

function combineSets(operator: string, left: Value[], right: Value[]): Value[] {
  const [inLeft, inRight] = [new Set(left.map(identityOf)), new Set(right.map(identityOf))];
  const stays = (element: Value): boolean => {
    const [isLeft, isRight] = [inLeft.has(identityOf(element)), inRight.has(identityOf(element))];
    return { '&': isLeft && isRight, '^': isLeft !== isRight, '-': !isRight }[operator] ?? true;
  };
  return setOf(left.concat(right).filter(stays));
}
