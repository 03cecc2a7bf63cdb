import type { Limits } from '../../limits.ts';
import { checkListLength } from '../../values/size.ts';
import type { Value } from '../../values/value.ts';
import { needInteger, numericOf } from './numbers.ts';
import { fail, shaped, shapeOf, typeName } from './types.ts';

/** Text as something that is indexed by code points. */
export function pointsOf(text: string): string | string[] {
  return /[\ud800-\udbff]/.test(text) ? [...text] : text;
}

export function lengthOf(value: Value): number {
  if (typeof value === 'string') return pointsOf(value).length;
  if (Array.isArray(value)) return value.length;
  return value instanceof Map ? value.size : fail(`${typeName(value)} has no length`);
}

/** A new list of what Python's `for` would give. */
export function elementsOf(value: Value, limits: Limits): Value[] {
  if (value instanceof Map) return [...value.keys()];
  if (typeof value !== 'string' && !Array.isArray(value)) return fail(`${typeName(value)} has no elements`);
  checkListLength(value.length, limits);
  return [...value];
}

/** Maps are JSON's, so a number stands for its text. */
export function keyOf(key: Value): string {
  if (typeof key === 'string' || key === null || numericOf(key) !== undefined) return String(key);
  return fail(`${typeName(key)} cannot be a key`);
}

function indexable(value: Value): string | Value[] {
  if (typeof value === 'string') return pointsOf(value);
  return Array.isArray(value) && shapeOf(value) !== 'set' ? value : fail(`${typeName(value)} has no index`);
}

export function elementAt(value: Value, index: Value): Value {
  const element = indexable(value).at(needInteger(index, `an index of ${typeName(value)}`));
  return element === undefined ? fail('the index is out of range') : element;
}

export function slice(value: Value, [from = null, to = null, by = null]: readonly (Value | undefined)[]): Value {
  const elements = indexable(value);
  const { length } = elements;
  const step = by === null ? 1 : needInteger(by, 'a slice');
  if (step === 0) fail('the step of a slice cannot be zero');
  const [lowest, highest] = step > 0 ? [0, length] : [-1, length - 1];
  const clamp = (bound: Value, absent: number): number => {
    if (bound === null) return absent;
    const index = needInteger(bound, 'a slice');
    return Math.min(highest, Math.max(lowest, index < 0 ? index + length : index));
  };
  const start = clamp(from, step > 0 ? lowest : highest);
  const end = clamp(to, step > 0 ? highest : lowest);
  if (step === 1 && typeof elements === 'string') return elements.slice(start, end);
  const taken: Value[] = [];
  for (let at = start; step > 0 ? at < end : at > end; at += step) taken.push(elements[at] ?? null);
  return typeof value === 'string' ? taken.join('') : shaped(shapeOf(value) ?? 'list', taken);
}
