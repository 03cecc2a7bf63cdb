import { ValueError } from '../errors.ts';
import { finite } from '../operators.ts';
import { describe, type Value } from '../values/value.ts';
import { computing, described, type FunctionDefinition, type PublicLibrary } from './define.ts';

const ofOne = (compute: (value: number) => number): FunctionDefinition =>
  computing(['number'], ([value]) => finite(compute(value)));

const ofTwo = (compute: (left: number, right: number) => number): FunctionDefinition =>
  computing(['number', 'number'], ([left, right]) => finite(compute(left, right)));

/** Moves the decimal point in text, so that 1.005 rounds as it is written and not as the double just below it. */
function shift(value: number, places: number): number {
  const [digits, exponent] = value.toExponential().split('e');
  return Number(`${digits}e${Number(exponent) + places}`);
}

function addNumber(total: number, element: Value): number {
  if (typeof element !== 'number') throw new ValueError(`math.sum needs numbers, but got ${describe(element)}`);
  return total + element;
}

export const MATH_FUNCTIONS: PublicLibrary = {
  'math.abs': described('x', 'The number without its sign', ofOne(Math.abs)),
  'math.ceil': described('x', 'The number, rounded up', ofOne(Math.ceil)),
  'math.floor': described('x', 'The number, rounded down', ofOne(Math.floor)),
  'math.sqrt': described('x', 'The square root', ofOne(Math.sqrt)),
  'math.max': described('a, b', 'The larger', ofTwo(Math.max)),
  'math.min': described('a, b', 'The smaller', ofTwo(Math.min)),
  'math.pow': described('x, y', '`x` to the power of `y`', ofTwo(Math.pow)),
  'math.round': described(
    'x, places',
    'The nearest number with that many decimals, by default none; a half goes up',
    computing(['number', 'integer?'], ([value, places = 0]) => {
      const shifted = shift(value, places);
      return Number.isFinite(shifted) ? finite(shift(Math.round(shifted), -places)) : value;
    }),
  ),
  'math.sum': described(
    'numbers',
    'Their total',
    computing(['list'], ([list]) => finite(list.reduce(addNumber, 0))),
  ),
  'math.randint': described(
    'low, high',
    'A random whole number, both ends included',
    computing(['integer', 'integer'], ([low, high], { random }) => {
      if (low > high) throw new ValueError(`math.randint has no number from ${low} to ${high}`);
      return finite(low + Math.floor(random() * (high - low + 1)));
    }),
  ),
};
