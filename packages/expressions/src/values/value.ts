import { fileOf } from './file.ts';
import { getKey } from './keys.ts';
import { compareNumbers, isNumber, Numeral } from './numeral.ts';
import { rowsOf } from './rows.ts';
import { withoutTags } from './tags.ts';

export type Scalar = null | boolean | number | string;

/** A `Map` keeps the order of integer-like keys and has no prototype for an expression to reach. */
export type ValueMap = Map<string, Value>;

/** What a workflow computes with: JSON, with finite numbers and ordered maps. */
export type Value = Scalar | Numeral | Value[] | ValueMap;

export function isContainer(value: Value): value is Value[] | ValueMap {
  return typeof value === 'object' && value !== null && !(value instanceof Numeral);
}

/** A value's type as a sentence names it: "a list", "text", "null". */
export function describe(value: Value): string {
  if (value === null) return 'null';
  if (value instanceof Numeral) return 'a number';
  if (fileOf(value)) return 'a file';
  if (rowsOf(value)) return 'rows';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return typeof value === 'string' ? 'text' : `a ${typeof value}`;
}

/** Compares by content. The order of a map's keys does not count. */
export function equals(left: Value, right: Value): boolean {
  if (left === right) return true;
  if (typeof left === 'string' && typeof right === 'string') return withoutTags(left) === withoutTags(right);
  if (isNumber(left) && isNumber(right)) return compareNumbers(left, right) === 0;
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((element, index) => equals(element, right[index] ?? null));
  }
  if (!(left instanceof Map && right instanceof Map) || left.size !== right.size) return false;
  for (const [key, element] of left) {
    const other = getKey(right, key);
    if (other === undefined || !equals(element, other)) return false;
  }
  return true;
}

/** A deep copy, so that an in-place change to one variable never shows in another. */
export function copy(value: Value): Value {
  if (!isContainer(value)) return value;
  if (Array.isArray(value)) return value.map(copy);
  const result: ValueMap = new Map();
  for (const [key, element] of value) result.set(key, copy(element));
  return result;
}
