import { member } from '../access.ts';
import { ValueError } from '../errors.ts';
import type { Limits } from '../limits.ts';
import { BINARY } from '../operators.ts';
import { encode } from '../values/codec.ts';
import { decimalOf } from '../values/decimal.ts';
import type { Edit } from '../values/edit.ts';
import { type AnyNumber, isNumber } from '../values/numeral.ts';
import { bounded, checkListLength } from '../values/size.ts';
import { withoutTags } from '../values/tags.ts';
import { equals, type Value } from '../values/value.ts';
import { computing, described, editing, type PublicLibrary } from './define.ts';
import { checkCountable } from './math.ts';

function grow(operation: 'push' | 'prepend', list: Value[], value: Value, limits: Limits): Edit[] {
  checkListLength(list.length + 1, limits);
  return [[operation, value]];
}

export function setElement(list: Value[], index: Value, value: Value): Edit[] {
  if (typeof index !== 'number' || list[index] === undefined) {
    throw new ValueError(`there is no index ${encode(index)} in a list of ${list.length}`);
  }
  return [['set', value, index]];
}

function range(start: number, stop: number, step: number, limits: Limits): Value[] {
  checkCountable('array.range', start, stop);
  if (step === 0) throw new ValueError('array.range cannot count in steps of 0');
  const length = Math.max(0, Math.ceil((stop - start) / step));
  checkListLength(length, limits);
  return Array.from({ length }, (_, index) => start + index * step);
}

/** More elements may take many seconds. */
const LONG_SORT = 500_000;

function sort(list: Value[], key: string | undefined, limits: Limits): Value[] {
  const by = (element: Value): Value => (key === undefined ? element : member(element, key));
  const isBefore = (left: Value, right: Value): number => Number(BINARY['<'](by(left), by(right), limits));
  return list.toSorted((left, right) => isBefore(right, left) - isBefore(left, right));
}

function canonicalNumber(number: AnyNumber): string {
  const { isNegative, digits, point } = decimalOf(String(number));
  const isShortWhole = point >= digits.length && point <= 16;
  return `${isNegative ? '-' : ''}${isShortWhole ? digits.padEnd(point, '0') || 0 : `.${digits}e${point}`}`;
}

/** The same text for values that are equal, whatever the order of their keys. */
function canonical(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (isNumber(value) && !Number.isSafeInteger(value)) return canonicalNumber(value);
  if (!(value instanceof Map)) return withoutTags(encode(value));
  return `{${Array.from(value, ([key, element]) => `${canonical(key)}:${canonical(element)}`).sort()}}`;
}

function unique(list: Value[]): Value[] {
  const seen = new Set<string>();
  return list.filter((element) => seen.size < seen.add(canonical(element)).size);
}

export const LIST_FUNCTIONS: PublicLibrary = {
  'array.fill': described(
    'list, value',
    'A list of the same length, with `value` throughout',
    computing(['list', 'any'], ([list, value]) => list.map(() => value)),
  ),
  'array.length': described(
    'list',
    'The number of elements',
    computing(['list'], ([list]) => list.length),
  ),
  'array.range': described(
    'start, stop, step',
    'The numbers from `start` up to, but not including, `stop`. One number alone is `stop`, from 0',
    computing(['number', 'number?', 'number?'], ([first, stop, step = 1], { limits }) =>
      stop === undefined ? range(0, first, 1, limits) : range(first, stop, step, limits),
    ),
  ),
  'array.push': described(
    'list, value',
    'The list, after adding `value` to its end in place',
    editing(['list', 'any'], ([list, value], { limits }) => grow('push', list, value, limits), {
      alwaysInPlace: true,
    }),
  ),
  'array.set': described(
    'list, index, value',
    'The list, after replacing that element in place',
    editing(['list', 'integer', 'any'], (args) => setElement(...args), { alwaysInPlace: true }),
  ),
  'list.concat': described(
    'list, value',
    'The list with one more element at its end',
    editing(['list', 'any'], ([list, value], { limits }) => grow('push', list, value, limits)),
  ),
  'list.prepend': described(
    'list, value',
    'The list with one more element at its start',
    editing(['list', 'any'], ([list, value], { limits }) => grow('prepend', list, value, limits)),
  ),
  'list.extend': described(
    'list, more',
    'The elements of both lists',
    editing(['list', 'list'], ([list, more], { limits }) => {
      checkListLength(list.length + more.length, limits);
      return more.map((value) => ['push', value]);
    }),
  ),
  'list.chunk': described(
    'list, size',
    'Lists of up to `size` elements',
    computing(['list', 'integer'], ([list, size]) => {
      if (size < 1) throw new ValueError('list.chunk needs a size of at least 1');
      return Array.from({ length: Math.ceil(list.length / size) }, (_, at) => list.slice(at * size, (at + 1) * size));
    }),
  ),
  'list.contains': described(
    'list, value',
    'Whether an element equals the value',
    computing(['list', 'any'], ([list, value]) => list.some((element) => equals(element, value))),
  ),
  'list.flatten': described(
    'list',
    'The list with one level of inner lists opened',
    computing(['list'], ([list], { limits }) => {
      checkListLength(
        list.reduce<number>((length, element) => length + (Array.isArray(element) ? element.length : 1), 0),
        limits,
      );
      return list.flat();
    }),
  ),
  'list.pluck': described(
    'list, key',
    'That key of each element; `null` for one that is `null`',
    computing(['list', 'key'], ([list, key]) => list.map((one) => (one === null ? one : member(one, key)))),
  ),
  'list.reverse': described(
    'list',
    'The list backwards',
    computing(['list'], ([list]) => list.toReversed()),
  ),
  'list.slice': described(
    'list, start, end',
    'A part; a negative position counts from the end',
    computing(['list', 'integer', 'integer?'], ([list, start, end]) => list.slice(start, end)),
  ),
  'list.sort': described(
    'list, key',
    'The list in rising order, of its elements or of that key of each',
    computing(['list', 'text?'], ([list, key], environment) => {
      environment.pace?.(list.length > LONG_SORT);
      return sort(list, key, environment.limits);
    }),
  ),
  'list.unique': described(
    'list',
    'The list without repeats',
    computing(['list'], ([list], { limits }) => unique(bounded(list, limits))),
  ),
};
