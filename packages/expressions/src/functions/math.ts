import { calculate, finite, negate, round } from '../arithmetic.ts';
import { ValueError } from '../errors.ts';
import { type AnyNumber, compareNumbers, isNumber } from '../values/numeral.ts';
import { describe, type Value } from '../values/value.ts';
import { computing, described, type FunctionDefinition, type PublicLibrary } from './define.ts';

const ofOne = (compute: (value: AnyNumber) => AnyNumber): FunctionDefinition =>
  computing(['exact'], ([value]) => compute(value));

const ofTwo = (compute: (left: AnyNumber, right: AnyNumber) => AnyNumber): FunctionDefinition =>
  computing(['exact', 'exact'], ([left, right]) => compute(left, right));

const isLess = (left: AnyNumber, right: AnyNumber): boolean => compareNumbers(left, right) < 0;

function addNumber(total: AnyNumber, element: Value): AnyNumber {
  if (!isNumber(element)) throw new ValueError(`math.sum needs numbers, but got ${describe(element)}`);
  return calculate('+', total, element);
}

/** For a function that counts with doubles. */
export function checkCountable(name: string, ...numbers: number[]): void {
  if (numbers.some((number) => Math.abs(number) > Number.MAX_SAFE_INTEGER))
    throw new ValueError(`${name} counts only up to ${Number.MAX_SAFE_INTEGER}; add its result to a larger number`);
}

export const MATH_FUNCTIONS: PublicLibrary = {
  'math.abs': described(
    'x',
    'The number without its sign',
    ofOne((x) => (isLess(x, 0) ? negate(x) : x)),
  ),
  'math.ceil': described(
    'x',
    'The number, rounded up',
    ofOne((x) => round(x, 0, 'ceil')),
  ),
  'math.floor': described(
    'x',
    'The number, rounded down',
    ofOne((x) => round(x, 0, 'floor')),
  ),
  'math.sqrt': described(
    'x',
    'The square root',
    computing(['number'], ([x]) => finite(Math.sqrt(x))),
  ),
  'math.max': described(
    'a, b',
    'The larger',
    ofTwo((a, b) => (isLess(a, b) ? b : a)),
  ),
  'math.min': described(
    'a, b',
    'The smaller',
    ofTwo((a, b) => (isLess(b, a) ? b : a)),
  ),
  'math.pow': described(
    'x, y',
    '`x` to the power of `y`',
    ofTwo((x, y) => calculate('**', x, y)),
  ),
  'math.round': described(
    'x, places',
    'The nearest number with that many decimals, by default none; a half goes up',
    computing(['exact', 'integer?'], ([x, places = 0]) => round(x, places, 'round')),
  ),
  'math.sum': described(
    'numbers',
    'Their total',
    computing(['list'], ([list]) => list.reduce(addNumber, 0)),
  ),
  'math.randint': described(
    'low, high',
    'A random whole number, both ends included',
    computing(['integer', 'integer'], ([low, high], { random }) => {
      checkCountable('math.randint', low, high);
      if (low > high) throw new ValueError(`math.randint has no number from ${low} to ${high}`);
      return finite(low + Math.floor(random() * (high - low + 1)));
    }),
  ),
};
