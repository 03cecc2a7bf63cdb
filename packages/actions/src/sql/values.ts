import { encode, exactNumber, Numeral, parseJson, type Value } from '@stepwell/expressions';
import pg from 'pg';

const { builtins } = pg.types;
const TAKES_JSON: readonly number[] = [builtins.JSON, builtins.JSONB, builtins.TEXT];
const TEXT_ARRAY = 1009;
/** The types of arrays, with those of their elements. */
// biome-ignore format: a table
const ELEMENTS = new Map<number, number>([
  [199, builtins.JSON], [1000, builtins.BOOL], [1001, builtins.BYTEA], [1003, builtins.TEXT], [1005, builtins.INT2],
  [1007, builtins.INT4], [TEXT_ARRAY, builtins.TEXT], [1014, builtins.TEXT], [1015, builtins.TEXT], [1016, builtins.INT8],
  [1021, builtins.FLOAT4], [1022, builtins.FLOAT8], [1115, builtins.TIMESTAMP], [1182, builtins.DATE],
  [1185, builtins.TIMESTAMPTZ], [1231, builtins.NUMERIC], [2951, builtins.UUID], [3807, builtins.JSONB],
]);

/** `type` is what the statement takes there. It decides whether a list, even an empty one, is an array or JSON. */
export function toParameter(value: Value, type = 0): unknown {
  if (value instanceof Map) return encode(value);
  if (Array.isArray(value)) return TAKES_JSON.includes(type) ? encode(value) : value.map((one) => toParameter(one));
  return value instanceof Numeral ? value.text : value;
}

/** Reads a column from Postgres's text for it. A type that is not known here stays that text. */
export function fromColumn(text: string | null, type: number): Value {
  if (text === null) return null;
  const element = ELEMENTS.get(type);
  if (element !== undefined) {
    const read = (one: unknown): Value =>
      Array.isArray(one) ? one.map(read) : fromColumn(one as string | null, element);
    return read(pg.types.getTypeParser(TEXT_ARRAY as number)(text));
  }
  switch (type) {
    case builtins.BOOL:
      return text === 't';
    case builtins.INT2:
    case builtins.INT4:
    case builtins.OID:
    case builtins.FLOAT4:
    case builtins.FLOAT8:
      return Number.isFinite(Number(text)) ? Number(text) : text;
    case builtins.INT8:
    case builtins.NUMERIC:
      // A numeric can also be NaN or infinite.
      return /\d$/.test(text) ? exactNumber(text) : text;
    case builtins.JSON:
    case builtins.JSONB:
      return parseJson(text);
    case builtins.BYTEA:
      return pg.types.getTypeParser(builtins.BYTEA)(text).toString('base64');
    case builtins.TIMESTAMP:
      return text.replace(/ (?=\d)/, 'T');
    case builtins.TIMESTAMPTZ:
      return inUtc(text);
    default:
      return text;
  }
}

/** Keeps the microseconds, which a cursor on a time needs. */
function inUtc(text: string): string {
  const [, date, time, fraction = '', hours, minutes = ':00'] =
    /^(\d{4}-\d\d-\d\d) ([\d:]{8})(\.\d+)?([+-]\d\d)(:\d\d)?$/.exec(text) ?? [];
  if (!date) return text;
  return new Date(`${date}T${time}${hours}${minutes}`).toISOString().replace('.000Z', `${fraction}Z`);
}
