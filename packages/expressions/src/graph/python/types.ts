import { ValueError, wrongCountMessage } from '../../errors.ts';
import { checkLimit, type Limits } from '../../limits.ts';
import { Numeral } from '../../values/numeral.ts';
import { describe, type Value } from '../../values/value.ts';

/**
 * Python's values are held as `Value`s, so that reading one converts nothing. A tuple or a set is a list with a mark,
 * which a copy does not have.
 */
const MARKS = new WeakMap<Value[], 'tuple' | 'set'>();

export type Shape = 'list' | 'tuple' | 'set';

export function shaped(shape: Shape, elements: Value[]): Value[] {
  if (shape !== 'list') MARKS.set(elements, shape);
  return elements;
}

export function shapeOf(value: Value): Shape | undefined {
  return Array.isArray(value) ? (MARKS.get(value) ?? 'list') : undefined;
}

export function isTrue(value: Value): boolean {
  if (value instanceof Numeral) return Number(value.text) !== 0;
  if (value instanceof Map) return value.size > 0;
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

export function typeName(value: Value): string {
  return Array.isArray(value) ? `a ${shapeOf(value)}` : describe(value);
}

/** Messages name types and never values, since a value may come from the environment. */
export function fail(message: string): never {
  throw new ValueError(message);
}

export function needText(value: Value | undefined, user: string): string {
  return typeof value === 'string' ? value : fail(`${user} needs text, but got ${typeName(value ?? null)}`);
}

/** Refuses text of this length before it is built. */
export function checkLength(length: number, limits: Limits): void {
  checkLimit(limits, 'valueBytes', length, 'the text');
}

/** A function or a method, after the least and the most arguments that it takes. */
export type Callable<Self = undefined> = readonly [
  least: number,
  most: number,
  body: (args: [Value, ...Value[]], limits: Limits, self: Self) => Value,
];

export function invoke<Self>(name: string, callable: Callable<Self>, args: Value[], limits: Limits, self: Self): Value {
  const [least, most, body] = callable;
  if (args.length >= least && args.length <= most) return body(args as [Value], limits, self);
  return fail(wrongCountMessage(name, least, most, args.length));
}
