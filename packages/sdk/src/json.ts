// JSON for JavaScript code, in which every number keeps its digits. A whole number beyond the safe integers is a BigInt, and
// any other that a double would round is a Number object that prints all of them.
import { compareNumber, isInteger, parse } from 'lossless-json';

/** Text without this holds no such number. */
const MAY_BE_LONG = /\d[\d.]{15}|\de[-+]?\d{3}/i;

export function readNumber(written: string): unknown {
  const nearest = Number(written);
  if (isInteger(written)) return Number.isSafeInteger(nearest) ? nearest : BigInt(written);
  if (Number.isFinite(nearest) && compareNumber(written, String(nearest)) === 0) return nearest;
  return Object.defineProperty(Object(nearest), 'toString', { value: () => written });
}

export function hasLongNumbers(json: string): boolean {
  return MAY_BE_LONG.test(json);
}

export function parseExact<T = unknown>(json: string): T {
  if (!hasLongNumbers(json)) return JSON.parse(json);
  return parse(json, null, { parseNumber: readNumber, onDuplicateKey: ({ newValue }) => newValue }) as T;
}

/** It holds for a Number object of any realm. */
export function isLongNumber(value: unknown): boolean {
  if (typeof value !== 'object') return typeof value === 'bigint';
  return Object.prototype.toString.call(value) === '[object Number]' && Number.isFinite(Number(value));
}

/** As `JSON.stringify`. Each long number goes through it as text with a random mark, which no other text can have. */
export function stringifyExact(value: unknown, replace = (part: unknown): unknown => part, indent?: number): string {
  let mark: string | undefined;
  const json = JSON.stringify(
    value,
    (_, part: unknown) => {
      if (!isLongNumber(part)) return replace(part);
      mark ??= crypto.getRandomValues(new Uint32Array(4)).join('_');
      return `${mark}:${part}`;
    },
    indent,
  );
  return mark === undefined ? json : json.replace(new RegExp(`"${mark}:([^"]+)"`, 'g'), '$1');
}
