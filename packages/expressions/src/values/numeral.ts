import { ValueError } from '../errors.ts';
import { compareDecimals, DECIMAL, decimalOf, isWholeDecimal, withoutLastZeros } from './decimal.ts';

const INTEGER = /^[-+]?\d+$/;
/** At most 15 digits, far from the ends of a double's range, so a double holds it. */
const SHORT = /^(?=.{1,15}$)-?\d+(?:\.\d+)?(?:e[-+]?\d\d?)?$/i;

/** Python's own bound on printing an integer, which keeps every operation quick. A longer number can still be passed on. */
export const MAX_DIGITS = 4300;

/**
 * A number that a double would blur, as its JSON text: one with too many digits or, in a graph file, a whole float such as
 * `2.0`. There is one only where no double prints as that text, so the text alone tells the two apart: a double that prints
 * as digits stands for that integer, and any other for a float. `exactNumber` and `numeralOf` keep to this.
 */
export class Numeral {
  constructor(readonly text: string) {
    Object.freeze(this);
  }

  get isInteger(): boolean {
    return INTEGER.test(this.text);
  }

  toString(): string {
    return this.text;
  }
}

/** A float as Python prints it: `2.0`, `0.0001`, `1e-05`, `1e+16`. */
export function floatText(float: number): string {
  if (float === 0) return Object.is(float, -0) ? '-0.0' : '0.0';
  const size = Math.abs(float);
  if (size < 1e-4 || size >= 1e16) return float.toExponential().replace(/e([-+])(\d)$/, 'e$10$2');
  return Number.isInteger(float) ? `${float}.0` : String(float);
}

/** A finite double as a value that stays a float. */
export function floatValue(float: number): number | Numeral {
  return Number.isInteger(float) && Math.abs(float) < 1e21 ? new Numeral(floatText(float)) : float;
}

export type AnyNumber = number | Numeral;

export function isNumber(value: unknown): value is AnyNumber {
  return typeof value === 'number' || value instanceof Numeral;
}

export function isWhole(value: unknown): value is AnyNumber {
  return value instanceof Numeral ? isWholeDecimal(decimalOf(value.text)) : Number.isInteger(value);
}

/** Negative, zero or positive, by all their digits. */
export function compareNumbers(left: AnyNumber, right: AnyNumber): number {
  if (typeof left === 'number' && typeof right === 'number') return left - right;
  return compareDecimals(decimalOf(String(left)), decimalOf(String(right)));
}

/** The number that decimal text spells: a double where that has the same value, and otherwise its digits. */
export function exactNumber(written: string): AnyNumber {
  const number = Number(written);
  if (String(number) === written && Number.isFinite(number)) return number;
  if (SHORT.test(written)) return number || 0;
  const [, sign, whole = '', fraction = '', exponent] = DECIMAL.exec(written) ?? [];
  if (exponent !== undefined && !Number.isFinite(number))
    throw new ValueError(`the number ${written.slice(0, 40)} is too large`);
  const decimal = decimalOf(written);
  const isHeld = Number.isFinite(number) && compareDecimals(decimal, decimalOf(String(number))) === 0;
  // From 1e21 on, a double would print an integer with an exponent.
  if (isHeld && (Math.abs(number) < 1e21 || exponent !== undefined)) return number || 0;
  const minus = sign === '-' ? sign : '';
  if (isWholeDecimal(decimal)) return new Numeral(minus + decimal.digits.padEnd(decimal.point, '0'));
  const decimals = withoutLastZeros(fraction);
  return new Numeral(
    `${minus}${whole.replace(/^0+/, '') || 0}${decimals && `.${decimals}`}${exponent ? `e${exponent}` : ''}`,
  );
}

/** As `exactNumber`, but a whole number that is not written as digits alone stays a float. */
export function numeralOf(written: string): AnyNumber {
  const exact = exactNumber(written);
  return exact instanceof Numeral || INTEGER.test(written) ? exact : floatValue(Number(written));
}
