import { ValueError } from '../errors.ts';
import { checkContainers, TooManyContainers } from './containers.ts';
import { exactNumber, Numeral, numeralOf } from './numeral.ts';
import { JsonReader, type NumberReader } from './read-json.ts';
import type { Scalar, Value } from './value.ts';

const isScalar = (value: Value): value is Scalar => value === null || typeof value !== 'object';

/** Text that JSON writes as it is. */
const PLAIN = /^[ !#-[\]-\ud7ff]{0,100}$/;

/** For short text, a call of `JSON.stringify` costs several times what the test does. */
const quote = (text: string): string => (PLAIN.test(text) ? `"${text}"` : JSON.stringify(text));

/** Compact JSON. Keys keep their order; NUL and lone surrogates are escaped, which Postgres's `json` accepts. */
export function encode(value: Value): string {
  if (isScalar(value)) return typeof value === 'string' ? quote(value) : JSON.stringify(value);
  if (value instanceof Numeral) return value.text;
  if (Array.isArray(value)) return value.every(isScalar) ? JSON.stringify(value) : `[${value.map(encode).join(',')}]`;
  const members: string[] = [];
  for (const [key, element] of value) members.push(`${quote(key)}:${encode(element)}`);
  return `{${members.join(',')}}`;
}

/** Reads back what `encode` wrote. No limit applies, so whatever was stored can be read. */
export function decode(json: string): Value {
  return new JsonReader(json, false, storedNumber).read();
}

/**
 * Reads JSON from outside. Its depth and the number of its lists and maps are bounded, and numbers keep their digits. With
 * `keepsWholeFloats`, `2.0` is not `2`.
 */
export function parseJson(json: string, { keepsWholeFloats = false, refusesRepeatedKeys = false } = {}): Value {
  checkContainers(json);
  return new JsonReader(json, true, keepsWholeFloats ? numeralOf : plainNumber, refusesRepeatedKeys).read();
}

/** Undefined where the text is not JSON, or is too deep. Too many lists and maps throw, so that no data is silently dropped. */
export function tryParseJson(...args: Parameters<typeof parseJson>): Value | undefined {
  try {
    return parseJson(...args);
  } catch (error) {
    if (error instanceof ValueError && !(error instanceof TooManyContainers)) return undefined;
    throw error;
  }
}

/**
 * The value as `parseJson` gives it without `keepsWholeFloats`, which is how flow expressions take it. Parts that have no
 * whole float are shared with the original.
 */
export function withoutWholeFloats(value: Value): Value {
  if (isScalar(value)) return value;
  if (value instanceof Numeral) {
    const exact = exactNumber(value.text);
    return exact instanceof Numeral && exact.text === value.text ? value : exact;
  }
  if (Array.isArray(value)) {
    let list = value;
    value.forEach((element, at) => {
      const changed = withoutWholeFloats(element);
      if (changed === element) return;
      if (list === value) list = value.slice();
      list[at] = changed;
    });
    return list;
  }
  let map = value;
  for (const [key, element] of value) {
    const changed = withoutWholeFloats(element);
    if (changed === element) continue;
    if (map === value) map = new Map(value);
    map.set(key, changed);
  }
  return map;
}

/** A double holds any 15 digits, away from the ends of its range, so most numbers cost no second reading. */
const isShort = (value: number, { length }: string): boolean =>
  length === 1 || (length < 16 && Math.abs(value) > 1e-300 && Math.abs(value) < 1e15);

const plainNumber: NumberReader = (written) => {
  const value = Number(written);
  return isShort(value, written) ? value : exactNumber(written);
};

const storedNumber: NumberReader = (written) => {
  const value = Number(written);
  return isShort(value, written) && !written.endsWith('.0') ? value : numeralOf(written);
};
