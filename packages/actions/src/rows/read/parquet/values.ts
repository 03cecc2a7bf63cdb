// hyparquet rounds decimals to doubles and times to milliseconds, and reorders a map's keys. So it is given a schema without
// annotations, and what it reads is converted here by the real one.
import { exactNumber, parseJson, type Value } from '@stepwell/expressions';
import type { SchemaElement, SchemaTree } from 'hyparquet';

export type Convert = (raw: unknown) => Value;

/** What becomes of a column's bytes, and of a type that has no value here. */
export interface Fallbacks {
  bytes(bytes: Uint8Array): Value;
  refuse(what: string): never;
}

const DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 };
const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
export const utf8 = (bytes: Uint8Array): string => UTF8.decode(bytes);

const annotationOf = ({ logical_type, converted_type }: SchemaElement): string =>
  logical_type?.type ?? converted_type ?? '';

/** The annotations that hyparquet reads without loss. */
const EXACT = /^(STRING|UTF8|UUID|FLOAT16|INTEGER|U?INT_\d+)$/;

export function withoutLossyAnnotation(element: SchemaElement): SchemaElement {
  return EXACT.test(annotationOf(element))
    ? element
    : { ...element, converted_type: undefined, logical_type: undefined };
}

function decimal(raw: unknown, scale: number): Value {
  const whole =
    raw instanceof Uint8Array
      ? BigInt.asIntN(raw.length * 8, BigInt(`0x0${Buffer.from(raw).toString('hex')}`))
      : BigInt(raw as number | bigint);
  const digits = String(whole < 0 ? -whole : whole).padStart(scale + 1, '0');
  const point = digits.length - scale;
  return exactNumber(`${whole < 0 ? '-' : ''}${digits.slice(0, point)}${scale > 0 ? '.' : ''}${digits.slice(point)}`);
}

/** ISO 8601 without a zone, with as many decimals as it needs. */
function instant(raw: unknown, digits: number): string {
  const [ticks, perSecond] = [BigInt(raw as number | bigint), 10n ** BigInt(digits)];
  const fraction = ((ticks % perSecond) + perSecond) % perSecond;
  const seconds = new Date(Number((ticks - fraction) / perSecond) * 1000).toISOString().slice(0, -5);
  return fraction ? `${seconds}.${String(fraction).padStart(digits, '0').replace(/0+$/, '')}` : seconds;
}

/** The shortest decimal that stands for this 32-bit float: 0.1, and not 0.10000000149011612. */
function float32(float: number): number {
  for (let digits = 6; digits < 9; digits += 1) {
    const short = Number(float.toPrecision(digits));
    if (Math.fround(short) === float) return short;
  }
  return Number(float.toPrecision(9));
}

function leaf(element: SchemaElement, { bytes, refuse }: Fallbacks): Convert {
  const { type, logical_type: logical, scale = 0 } = element;
  const [annotation, oldUnit] = annotationOf(element).split(/_(?=MILLIS|MICROS)/);
  const time = logical && 'unit' in logical ? logical : { unit: oldUnit as keyof typeof DIGITS, isAdjustedToUTC: true };
  if (annotation === 'DECIMAL') return (raw) => decimal(raw, logical?.type === 'DECIMAL' ? logical.scale : scale);
  if (annotation === 'DATE') return (raw) => instant(Number(raw) * 86_400, 0).slice(0, -9);
  if (annotation === 'TIME') return (raw) => instant(raw, DIGITS[time.unit]).slice(11);
  if (annotation === 'TIMESTAMP') return (raw) => instant(raw, DIGITS[time.unit]) + (time.isAdjustedToUTC ? 'Z' : '');
  if (type === 'INT96') return (raw) => instant(raw, DIGITS.NANOS);
  if (annotation === 'JSON') return (raw) => parseJson(utf8(raw as Uint8Array));
  if (annotation === 'ENUM') return (raw) => utf8(raw as Uint8Array);
  if (annotation === 'INTERVAL') refuse('the type INTERVAL');
  return (raw) => {
    if (typeof raw === 'bigint') return exactNumber(String(raw));
    if (typeof raw !== 'number') return raw instanceof Uint8Array ? bytes(raw) : (raw as Value);
    // As from a database, NaN and Infinity are text.
    if (!Number.isFinite(raw)) return String(raw);
    return (type === 'FLOAT' ? float32(raw) : raw) || 0;
  };
}

const field = (raw: unknown, { element }: SchemaTree): unknown => (raw as Record<string, unknown>)[element.name];

/** Lists and maps follow the rules of parquet-format's LogicalTypes.md, with those for older writers. */
function group({ element, children }: SchemaTree, fallbacks: Fallbacks): Convert {
  const annotation = annotationOf(element);
  if (annotation === 'VARIANT') fallbacks.refuse('the type VARIANT');
  if (children.some((child) => child.element.name === '__proto__')) fallbacks.refuse('a field named __proto__');
  const fields = children.map((child) => ({ child, convert: converterFor(child, fallbacks) }));
  const [only] = fields;
  if (
    !only ||
    fields.length > 1 ||
    only.child.element.repetition_type !== 'REPEATED' ||
    !/^(LIST|MAP)/.test(annotation)
  )
    return (raw) => new Map(fields.map(({ child, convert }) => [child.element.name, convert(field(raw, child))]));

  const { child, convert } = only;
  const entries = (raw: unknown): Value[][] =>
    (convert(field(raw, child)) as Map<string, Value>[]).map((entry) => [...entry.values()]);
  if (annotation !== 'LIST')
    return (raw) =>
      new Map(
        entries(raw).map(([key, value = null]) => [
          key instanceof Map ? fallbacks.refuse('a map whose keys are not text') : String(key),
          value,
        ]),
      );
  const isWrapped = child.children.length === 1 && !['array', `${element.name}_tuple`].includes(child.element.name);
  return isWrapped ? (raw) => entries(raw).map(([one = null]) => one) : (raw) => convert(field(raw, child));
}

export function converterFor(node: SchemaTree, fallbacks: Fallbacks): Convert {
  const convert = node.children.length > 0 ? group(node, fallbacks) : leaf(node.element, fallbacks);
  if (node.element.repetition_type === 'REPEATED') return (raw) => (raw as unknown[]).map(convert);
  return (raw) => (raw === null || raw === undefined ? null : convert(raw));
}
