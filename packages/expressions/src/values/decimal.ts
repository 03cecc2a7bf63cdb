// Numbers by their decimal digits. A double stands for the shortest decimal that prints it, so 0.1 is exactly a tenth here.

/** Its value is `0.digits` times ten to the `point`. The digits have no zero at either end, so zero has none. */
export interface Decimal {
  readonly isNegative: boolean;
  readonly digits: string;
  readonly point: number;
}

export const DECIMAL = /^([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d+))?$/i;

/** A regular expression would take quadratic time over a long run of zeros in the middle. */
export function withoutLastZeros(digits: string): string {
  let end = digits.length;
  while (digits[end - 1] === '0') end -= 1;
  return digits.slice(0, end);
}

/** `written` must match DECIMAL. */
export function decimalOf(written: string): Decimal {
  const [, sign, whole = '', fraction = '', exponent = 0] = DECIMAL.exec(written) ?? [];
  const significant = (whole + fraction).replace(/^0+/, '');
  const digits = withoutLastZeros(significant);
  if (digits === '') return { isNegative: false, digits, point: 0 };
  return { isNegative: sign === '-', digits, point: significant.length - fraction.length + Number(exponent) };
}

/** Negative, zero or positive. */
export function compareDecimals(left: Decimal, right: Decimal): number {
  const signOf = ({ isNegative, digits }: Decimal): number => (isNegative ? -1 : Math.sign(digits.length));
  const bySize = left.point - right.point || (left.digits < right.digits ? -1 : Number(left.digits > right.digits));
  return signOf(left) - signOf(right) || signOf(left) * bySize || 0;
}

export function isWholeDecimal({ digits, point }: Decimal): boolean {
  return digits.length <= point;
}

/** The number times ten to the `places`, made whole. A half goes up. */
export function scaleDecimal(decimal: Decimal, places: number, rounding: 'floor' | 'ceil' | 'round'): bigint {
  const { isNegative, digits } = decimal;
  const point = decimal.point + places;
  const size = BigInt(digits.slice(0, Math.max(point, 0)).padEnd(point, '0'));
  const rest = point < 0 && digits !== '' ? '0' : digits.slice(Math.max(point, 0));
  const isPastHalf = isNegative ? rest > '5' : rest >= '5';
  const grows = rest !== '' && (rounding === 'round' ? isPastHalf : isNegative === (rounding === 'floor'));
  return (size + BigInt(grows)) * (isNegative ? -1n : 1n);
}

/** The text of `scaled` divided by ten to the `places`. */
export function unscale(scaled: bigint, places: number): string {
  if (places <= 0) return String(scaled * 10n ** BigInt(-places));
  const digits = String(scaled < 0 ? -scaled : scaled).padStart(places + 1, '0');
  const fraction = withoutLastZeros(digits.slice(-places));
  return `${scaled < 0 ? '-' : ''}${digits.slice(0, -places)}${fraction && `.${fraction}`}`;
}
