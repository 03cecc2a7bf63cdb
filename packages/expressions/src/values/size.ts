import { ValueError } from '../errors.ts';
import { checkLimit, type Limits, nameLimit } from '../limits.ts';
import { checkContainerCount } from './containers.ts';
import { isContainer, type Value } from './value.ts';

/** Every walk over a value recurses, here and in Postgres, so depth is bounded wherever a value is made. */
const MAX_VALUE_DEPTH = 200;

/** A character that JSON does not write as one byte. */
const NOT_ONE_BYTE = /[^ !#-[\]-~]/;

export function checkDepth(depth: number): void {
  if (depth > MAX_VALUE_DEPTH) {
    throw new ValueError(`the value is nested deeper than the limit of ${MAX_VALUE_DEPTH} levels`, 'limit');
  }
}

/**
 * The bytes that a value takes as JSON, counting a separator after every element so that the sizes of parts add up.
 * It stops once past `budget`, because a list that repeats one large value is cheap to make and slow to walk.
 */
export function sizeOf(value: Value, budget = Number.POSITIVE_INFINITY, depth = 0): number {
  if (typeof value === 'string')
    return NOT_ONE_BYTE.test(value) ? Buffer.byteLength(JSON.stringify(value)) : value.length + 2;
  if (!isContainer(value)) return String(value).length;
  checkDepth(depth + 1);
  let size = 2;
  if (Array.isArray(value)) {
    for (const element of value) {
      size += sizeOf(element, budget - size, depth + 1) + 1;
      if (size > budget) break;
    }
  } else {
    for (const [key, element] of value) {
      size += sizeOf(key) + sizeOf(element, budget - size, depth + 1) + 2;
      if (size > budget) break;
    }
  }
  return size;
}

export function tooLarge(limits: Limits, subject: string): ValueError {
  return new ValueError(`${subject} would go over ${nameLimit(limits, 'variablesBytes')}`, 'limit');
}

/** Refuses a value that no run could hold, before anything walks the whole of it. */
export function bounded<T extends Value>(value: T, limits: Limits): T {
  if (sizeOf(value, limits.variablesBytes) > limits.variablesBytes) throw tooLarge(limits, 'the value');
  return value;
}

export function checkListLength(length: number, limits: Limits): void {
  checkLimit(limits, 'listElements', length, 'the list');
}

/** Refuses a value that holds a list which no function would have made. Gives the number of its lists and maps. */
export function countContainers(value: Value, limits: Limits): number {
  if (!isContainer(value)) return 0;
  if (Array.isArray(value)) checkListLength(value.length, limits);
  let count = 1;
  for (const element of value.values()) count += countContainers(element, limits);
  return count;
}

/** Refuses a value from outside that has too long a list, or too many lists and maps. */
export function checkLists<T extends Value>(value: T, limits: Limits): T {
  checkContainerCount(countContainers(value, limits), () => sizeOf(value));
  return value;
}

/** Checks only the lengths of lists, so that any stored value can be read whatever its number of lists and maps. */
export function checkListLengths<T extends Value>(value: T, limits: Limits): T {
  countContainers(value, limits);
  return value;
}
