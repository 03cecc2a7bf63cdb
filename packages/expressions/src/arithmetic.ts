// Arithmetic on whole numbers is exact at any size. With a fraction it is that of doubles.
import { ValueError } from './errors.ts';
import { decimalOf, isWholeDecimal, scaleDecimal, unscale } from './values/decimal.ts';
import { type AnyNumber, exactNumber, MAX_DIGITS, Numeral } from './values/numeral.ts';

export type Operator = '+' | '-' | '*' | '/' | '%' | '**';

/** A quotient of large whole numbers has at least so many decimals. */
const QUOTIENT_PLACES = 20;

export function finite(number: number): number {
  if (!Number.isFinite(number)) throw new ValueError(`the result is ${number}, not a finite number`);
  // JSON has no negative zero, and a value must be the same after it is stored.
  return number || 0;
}

function checkDigits(count: number): void {
  if (count > MAX_DIGITS) throw new ValueError(`arithmetic takes numbers of up to ${MAX_DIGITS} digits`, 'limit');
}

function wholeOf(number: AnyNumber): bigint | undefined {
  const decimal = decimalOf(String(number));
  if (!isWholeDecimal(decimal)) return undefined;
  checkDigits(decimal.point);
  return scaleDecimal(decimal, 0, 'floor');
}

const ON_DOUBLES: Record<Operator, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
  '%': (left, right) => left % right,
  '**': (left, right) => left ** right,
};

/** More decimals than the divisor has digits tell every quotient from the whole numbers beside it, so rounding it is exact. */
function divide(left: bigint, right: bigint): string {
  const places = QUOTIENT_PLACES + Math.max(0, String(right).length - 1);
  return unscale((left * 10n ** BigInt(places)) / right, places);
}

function power(base: bigint, exponent: bigint): bigint {
  const size = base < 0 ? -base : base;
  if (size <= 1) return base ** (exponent > 2 ? 2n - (exponent % 2n) : exponent);
  checkDigits(Math.max(String(size).length - 1, Math.log10(2)) * Number(exponent));
  return base ** exponent;
}

/** Undefined leaves the result, or the error, to doubles. */
const ON_WHOLES: Record<Operator, (left: bigint, right: bigint) => bigint | string | undefined> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => (right === 0n ? undefined : divide(left, right)),
  '%': (left, right) => (right === 0n ? undefined : left % right),
  '**': (left, right) => (right < 0 ? undefined : power(left, right)),
};

const isSmall = (number: AnyNumber): boolean =>
  typeof number === 'number' && Math.abs(number) <= Number.MAX_SAFE_INTEGER;

export function calculate(operator: Operator, left: AnyNumber, right: AnyNumber): AnyNumber {
  const nearest = ON_DOUBLES[operator](Number(left), Number(right));
  // The powers of doubles can be off in their last place.
  if (isSmall(left) && isSmall(right) && isSmall(nearest) && operator !== '**') return nearest || 0;
  const [first, second] = [wholeOf(left), wholeOf(right)];
  const exact = first === undefined || second === undefined ? undefined : ON_WHOLES[operator](first, second);
  if (exact === undefined) return finite(nearest);
  const written = String(exact);
  if (typeof exact === 'bigint') checkDigits(written.length - Number(exact < 0));
  return exactNumber(written);
}

export function negate(number: AnyNumber): AnyNumber {
  return number instanceof Numeral ? exactNumber(`-${number}`.replace('--', '')) : finite(-number);
}

/** Rounds the number as it is written, so that 1.005 is not taken for the double just below it. */
export function round(number: AnyNumber, places: number, rounding: 'floor' | 'ceil' | 'round'): AnyNumber {
  if (typeof number === 'number' && places === 0) return Math[rounding](number) || 0;
  const decimal = decimalOf(String(number));
  if (decimal.digits.length - decimal.point <= places) return number;
  if (decimal.point + places < 0 && rounding === 'round') return 0;
  checkDigits(Math.max(decimal.point + places, Math.abs(places)));
  return exactNumber(unscale(scaleDecimal(decimal, places, rounding), places));
}
