import { member } from '../../access.ts';
import { keyIn } from '../../values/keys.ts';
import { withoutTags } from '../../values/tags.ts';
import type { Value } from '../../values/value.ts';
import { numericOf } from './numbers.ts';
import { keyOf } from './sequences.ts';
import { fail, needText, shaped, shapeOf, typeName } from './types.ts';

export function isEqual(left: Value, right: Value): boolean {
  if (left === right) return true;
  if (typeof left === 'string' && typeof right === 'string') return withoutTags(left) === withoutTags(right);
  if (Array.isArray(left) && Array.isArray(right)) {
    if (shapeOf(left) !== shapeOf(right) || left.length !== right.length) return false;
    if (shapeOf(left) === 'set') return setOf([...left, ...right]).length === left.length;
    return left.every((element, index) => isEqual(element, right[index] ?? null));
  }
  if (left instanceof Map && right instanceof Map) {
    if (left.size !== right.size) return false;
    return [...left].every(([key, element]) => contains(right, key) && isEqual(element, member(right, key)));
  }
  const [first, second] = [numericOf(left), numericOf(right)];
  return first !== undefined && second !== undefined && first <= second && first >= second;
}

/** Negative, zero or positive. */
export function order(left: Value, right: Value): number {
  if (typeof left === 'string' && typeof right === 'string') {
    const [first, second] = [withoutTags(left), withoutTags(right)];
    let at = 0;
    while (at < first.length && first[at] === second[at]) at += 1;
    return (first.codePointAt(at) ?? -1) - (second.codePointAt(at) ?? -1);
  }
  if (Array.isArray(left) && Array.isArray(right) && shapeOf(left) === shapeOf(right) && shapeOf(left) !== 'set') {
    const at = left.findIndex((element, index) => index < right.length && !isEqual(element, right[index] ?? null));
    return at < 0 ? left.length - right.length : order(left[at] ?? null, right[at] ?? null);
  }
  const [first, second] = [numericOf(left), numericOf(right)];
  if (first !== undefined && second !== undefined) return first < second ? -1 : Number(first > second);
  return fail(`${typeName(left)} and ${typeName(right)} have no order`);
}

export function contains(whole: Value, part: Value): boolean {
  if (typeof whole === 'string') return withoutTags(whole).includes(withoutTags(needText(part, 'a search in text')));
  if (Array.isArray(whole)) return whole.some((element) => isEqual(element, part));
  return whole instanceof Map ? whole.has(keyIn(whole, keyOf(part))) : fail(`${typeName(whole)} has no elements`);
}

/** Text that is the same for equal elements of a set. */
export function identityOf(value: Value): string {
  if (value === null || typeof value === 'string') return JSON.stringify(value && withoutTags(value));
  if (Array.isArray(value) && shapeOf(value) === 'tuple') return `(${value.map(identityOf)})`;
  const numeric = numericOf(value) ?? fail(`${typeName(value)} cannot be in a set`);
  return String(Number.isInteger(numeric) ? BigInt(numeric) : numeric);
}

/** A set keeps the order in which its elements first came, so that a run is repeatable. */
export function setOf(elements: readonly Value[]): Value[] {
  const seen = new Set<string>();
  const isNew = (element: Value): boolean => seen.size < seen.add(identityOf(element)).size;
  return shaped('set', elements.filter(isNew));
}
