import {
  checkNoRows,
  encode,
  exactNumber,
  type FileHandle,
  fileOf,
  filesIn,
  Numeral,
  parseJson,
  type Value,
} from '@stepwell/expressions';
import pg from 'pg';
import { invalidArguments } from '../errors.ts';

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

/** Gives a file's bytes. */
export type ReadFile = (file: FileHandle) => Buffer;

/** Inside JSON, a file is the text that Postgres reads as a `bytea`. */
function toJson(value: Value, read: ReadFile): string {
  const withBytes = (part: Value): Value => {
    const file = fileOf(part);
    if (file) return `\\x${read(file).toString('hex')}`;
    if (Array.isArray(part)) return part.map(withBytes);
    return part instanceof Map ? new Map(Array.from(part, ([key, one]) => [key, withBytes(one)])) : part;
  };
  return checkNoRows(value, encode(filesIn(value).length > 0 ? withBytes(value) : value));
}

/** `type` is what the statement takes there. It decides whether a list, even an empty one, is an array or JSON. */
export function toParameter(value: Value, read: ReadFile, type = 0): unknown {
  const file = fileOf(value);
  if (file && type !== builtins.BYTEA)
    throw invalidArguments(
      `the file ${file.name} can be given only where the statement takes a bytea, as in $1::bytea`,
    );
  if (file) return read(file);
  if (value instanceof Map || (Array.isArray(value) && TAKES_JSON.includes(type))) return toJson(value, read);
  if (Array.isArray(value))
    return value.map((one) => toParameter(one, read, Array.isArray(one) ? type : ELEMENTS.get(type)));
  if (typeof value === 'string' && !value.isWellFormed())
    throw invalidArguments('a parameter holds half of a character (a lone surrogate), which Postgres cannot store');
  return value instanceof Numeral ? value.text : value;
}

/** Reads a column from Postgres's text for it. A type that is not known here stays that text. */
export function fromColumn(text: string | null, type: number, toFile: (bytes: Buffer) => Value): Value {
  if (text === null) return null;
  const element = ELEMENTS.get(type);
  if (element !== undefined) {
    const read = (one: unknown): Value =>
      Array.isArray(one) ? one.map(read) : fromColumn(one as string | null, element, toFile);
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
      return toFile(pg.types.getTypeParser(builtins.BYTEA)(text));
    case builtins.TIMESTAMP:
      return text.replace(/ (?=\d)/, 'T');
    case builtins.TIMESTAMPTZ:
      return inUtc(text);
    default:
      return text;
  }
}

const TIMESTAMPTZ = /^(\d{4,})-(\d\d)-(\d\d) ([\d:]{8})(\.\d+)?([+-])([\d:]+)( BC)?$/;
/** The calendar repeats after so many years, which brings any year within what a Date holds. */
const CYCLE_YEARS = 400;

const secondsOf = (time: string): number =>
  time.split(':').reduce((sum, part, at) => sum + Number(part) * 60 ** (2 - at), 0);

/** Keeps the microseconds, which a cursor on a time needs. Before standard time, a zone's offset has seconds. */
function inUtc(text: string): string {
  const [, written, month, day, time = '', fraction = '', sign, offset = '', era] = TIMESTAMPTZ.exec(text) ?? [];
  if (!written) return text;
  const year = era ? 1 - Number(written) : Number(written);
  const near = 2000 + (year % CYCLE_YEARS);
  const seconds = secondsOf(time) - Number(`${sign}1`) * secondsOf(offset);
  const date = new Date(Date.UTC(near, Number(month) - 1, Number(day), 0, 0, seconds));
  const own = date.getUTCFullYear() - near + year;
  return `${String(own > 0 ? own : 1 - own).padStart(4, '0')}${date.toISOString().slice(4, 19)}${fraction}Z${own > 0 ? '' : ' BC'}`;
}
