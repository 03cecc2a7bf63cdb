import { printParseErrorCode, visit } from 'jsonc-parser';
import { ValueError } from '../errors.ts';
import { nameLookalike } from '../lookalikes.ts';
import { checkContainers } from './containers.ts';
import { addKey } from './keys.ts';
import { exactNumber, Numeral, numeralOf } from './numeral.ts';
import { checkDepth } from './size.ts';
import type { Scalar, Value, ValueMap } from './value.ts';

const isScalar = (value: Value): value is Scalar => value === null || typeof value !== 'object';

/** Compact JSON. Keys keep their order; NUL and lone surrogates are escaped, which Postgres's `json` accepts. */
export function encode(value: Value): string {
  if (isScalar(value)) return JSON.stringify(value);
  if (value instanceof Numeral) return value.text;
  if (Array.isArray(value)) return value.every(isScalar) ? JSON.stringify(value) : `[${value.map(encode).join(',')}]`;
  const members: string[] = [];
  for (const [key, element] of value) members.push(`${JSON.stringify(key)}:${encode(element)}`);
  return `{${members.join(',')}}`;
}

/** Reads back what `encode` wrote. No limit applies, so whatever was stored can be read. */
export function decode(json: string): Value {
  return read(json, false, storedNumber);
}

/**
 * Reads JSON from outside. Its depth and the number of its lists and maps are bounded, and numbers keep their digits. With
 * `keepsWholeFloats`, `2.0` is not `2`.
 */
export function parseJson(json: string, { keepsWholeFloats = false } = {}): Value {
  checkContainers(json);
  return read(json, true, keepsWholeFloats ? writtenNumber : plainNumber);
}

/** Undefined where the text is not JSON, or is too deep. The caller must bound the value's lists and maps. */
export function tryParseJson(json: string, { keepsWholeFloats = false } = {}): Value | undefined {
  try {
    return read(json, true, keepsWholeFloats ? writtenNumber : plainNumber);
  } catch (error) {
    if (error instanceof ValueError) return undefined;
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

type NumberReader = (value: number, json: string, start: number, end: number) => Value;

/** A double holds any 15 digits, away from the ends of its range, so most numbers cost no second reading. */
const isShort = (value: number, length: number): boolean =>
  length === 1 || (length < 16 && Math.abs(value) > 1e-300 && Math.abs(value) < 1e15);

const plainNumber: NumberReader = (value, json, start, end) =>
  isShort(value, end - start) ? value : exactNumber(json.slice(start, end));

const writtenNumber: NumberReader = (_value, json, start, end) => numeralOf(json.slice(start, end));

const storedNumber: NumberReader = (value, json, start, end) =>
  isShort(value, end - start) && !(json[end - 2] === '.' && json[end - 1] === '0')
    ? value
    : numeralOf(json.slice(start, end));

function read(json: string, foreign: boolean, readNumber: NumberReader): Value {
  const top: Value[] = [];
  const outer: (Value[] | ValueMap)[] = [];
  let current: Value[] | ValueMap = top;
  let key = '';

  const add = (value: Value): void => {
    if (Array.isArray(current)) current.push(value);
    else if (foreign) addKey(current, key, value);
    else current.set(key, value);
  };
  const open = (container: Value[] | ValueMap): void => {
    add(container);
    outer.push(current);
    current = container;
    if (foreign) checkDepth(outer.length);
  };
  const close = (): void => {
    current = outer.pop() ?? top;
  };

  visit(
    json,
    {
      onObjectBegin: () => open(new Map()),
      onArrayBegin: () => open([]),
      onObjectEnd: close,
      onArrayEnd: close,
      onObjectProperty: (name) => {
        key = name;
      },
      onLiteralValue: (value: Scalar, offset, length) => {
        add(typeof value === 'number' ? readNumber(value, json, offset, offset + length) : value);
      },
      onError: (code, offset, length, line, column) => {
        const fault = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
        const isTrailingComma = /^,\s*[}\]]/.test(json.slice(json.lastIndexOf(',', offset), offset + 1));
        const lookalike = fault === 'Invalid Symbol' ? nameLookalike(json.slice(offset, offset + length)) : undefined;
        const cause = isTrailingComma ? 'a comma with nothing after it' : (lookalike ?? fault.toLowerCase());
        const found = /^\S{1,20}/u.exec(json.slice(offset, offset + 40))?.[0];
        throw new ValueError(
          `not valid JSON: ${cause} at line ${line + 1}, column ${column + 1}${found ? ` (${found}${found.length < 20 ? '' : '…'})` : ''}`,
        );
      },
    },
    { disallowComments: true },
  );
  return top[0] ?? null;
}
