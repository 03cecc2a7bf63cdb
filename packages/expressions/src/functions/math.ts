import { ValueError } from '../errors.ts';
import { finite } from '../operators.ts';
import { describe, type Value } from '../values/value.ts';
import { computing, type FunctionDefinition, type Library } from './define.ts';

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

export const MATH_FUNCTIONS: Library = {
  'math.abs': ofOne(Math.abs),
  'math.ceil': ofOne(Math.ceil),
  'math.floor': ofOne(Math.floor),
  'math.sqrt': ofOne(Math.sqrt),
  'math.max': ofTwo(Math.max),
  'math.min': ofTwo(Math.min),
  'math.pow': ofTwo(Math.pow),
  'math.round': computing(['number', 'integer?'], ([value, places = 0]) => {
    const shifted = shift(value, places);
    return Number.isFinite(shifted) ? finite(shift(Math.round(shifted), -places)) : value;
  }),
  'math.sum': computing(['list'], ([list]) => finite(list.reduce(addNumber, 0))),
  'math.randint': computing(['integer', 'integer'], ([low, high], { random }) => {
    if (low > high) throw new ValueError(`math.randint has no number from ${low} to ${high}`);
    return finite(low + Math.floor(random() * (high - low + 1)));
  }),
};
