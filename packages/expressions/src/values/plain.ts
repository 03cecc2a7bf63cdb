import { ValueError } from '../errors.ts';
import { exactNumber, Numeral } from './numeral.ts';
import { checkDepth } from './size.ts';
import type { Value, ValueMap } from './value.ts';

/** For Stepwell's own records: maps become objects, and numerals the nearest double. */
export function toPlain(value: Value): unknown {
  if (value === null || typeof value !== 'object') return value;
  if (value instanceof Numeral) return Number.isFinite(Number(value.text)) ? Number(value.text) || 0 : value.text;
  if (Array.isArray(value)) return value.map(toPlain);
  return Object.fromEntries(Array.from(value, ([key, element]) => [key, toPlain(element)]));
}

/**
 * Follows `JSON.stringify`, but keeps a `Map`, a `Set` or a `BigInt` whole and refuses what that would silently lose. Bytes are
 * refused too, unless `fromBytes` gives a value for them.
 */
export function fromPlain(plain: unknown, fromBytes?: (bytes: Uint8Array) => Value, depth = 0): Value {
  if (plain === null || plain === undefined) return null;
  if (typeof plain === 'string' || typeof plain === 'boolean') return plain;
  if (typeof plain === 'number') {
    if (!Number.isFinite(plain)) throw new ValueError(`${plain} is not a finite number`);
    return plain || 0;
  }
  // A Number object prints all the digits that it was read with.
  if (typeof plain === 'bigint' || plain instanceof Number) return exactNumber(String(plain));
  if (typeof plain !== 'object') throw new ValueError(`a ${typeof plain} cannot be stored as JSON`);
  if (plain instanceof Numeral) return plain;
  checkDepth(depth + 1);
  const inner = (part: unknown): Value => fromPlain(part, fromBytes, depth + 1);
  if (Array.isArray(plain) || plain instanceof Set) return Array.from(plain, inner);
  if (plain instanceof Promise) throw new ValueError('a promise cannot be stored as JSON; await it first');
  const isBytes = plain instanceof Uint8Array || plain instanceof ArrayBuffer;
  if (isBytes && fromBytes) return fromBytes(new Uint8Array(plain));
  if (isBytes || Symbol.asyncIterator in plain || typeof Reflect.get(plain, 'arrayBuffer') === 'function')
    throw new ValueError('bytes, a Blob or a stream cannot be stored as JSON; make a file of it with files.create');
  if ('toJSON' in plain && typeof plain.toJSON === 'function') return inner(plain.toJSON());
  const result: ValueMap = new Map();
  for (const [key, element] of plain instanceof Map ? plain : Object.entries(plain)) {
    if (element !== undefined) result.set(String(key), inner(element));
  }
  return result;
}
