import { CompiledQuery, type RawBuilder, sql } from 'kysely';
import { PREPARED } from '../connection/prepared.ts';
import type { Column } from '../tables/columns.ts';
import type { Db, TableName } from '../tables/index.ts';

/** The columns of `Row` that a statement takes. */
export type Columns<Row> = { readonly [Name in keyof Row]?: Column };

export function names(columns: object, table = ''): RawBuilder<unknown> {
  return sql.raw(
    Object.keys(columns)
      .map((name) => `${table && `${table}.`}${name}`)
      .join(', '),
  );
}

/** Escapes that JSON has and the text form of an array has not. */
const JSON_ONLY = /\\[bfnrtu]/;

/** Postgres takes a year past 9999 without its sign. */
const timeText = (time: Date): string => time.toISOString().replace('+', '');

const isLong = (json: unknown): boolean => typeof json === 'string' && json.length > 64 * 1024;
const JSON_TYPE_OID = 114;

/** Postgres's binary form of a `json[]`, for which long JSON need not be escaped and copied again. */
function binaryJsonArray(values: readonly (string | null)[]): Buffer {
  const header = [1, Number(values.includes(null)), JSON_TYPE_OID, values.length, 1];
  const bytes = Buffer.allocUnsafe(
    values.reduce((sum, json) => sum + 4 + Buffer.byteLength(json ?? ''), 4 * header.length),
  );
  let at = header.reduce((offset, number) => bytes.writeInt32BE(number, offset), 0);
  for (const json of values) {
    const length = json === null ? -1 : bytes.write(json, at + 4);
    at = bytes.writeInt32BE(length, at) + Math.max(length, 0);
  }
  return bytes;
}

/**
 * Encodes one column of the rows as an array parameter. Postgres's text form of an array is JSON's with braces, unless a
 * value needs an escape that only JSON has; the driver encodes those. Trailing nulls are left out, as `unnest` pads with null.
 */
function column<Row>(rows: readonly Row[], name: keyof Row, type: string | undefined): string | unknown[] | Buffer {
  const values: unknown[] = [];
  let date: Date | undefined;
  let dateText = '';
  for (let at = 0; at < rows.length; at += 1) {
    const value: unknown = (rows[at] as Row)[name];
    if (value === null || value === undefined) continue;
    if (value instanceof Date && value !== date) [date, dateText] = [value, timeText(value)];
    while (values.length < at) values.push(null);
    values.push(value === date ? dateText : value);
  }
  if (values.length === 0) return '{}';
  if (type === 'json' && values.some(isLong)) return binaryJsonArray(values as (string | null)[]);
  const json = JSON.stringify(values);
  return JSON_ONLY.test(json) ? values : `{${json.slice(1, -1)}}`;
}

/** The parameters of `given`. */
export function parametersOf<Row>(columns: Columns<Row>, rows: readonly Row[]): unknown[] {
  return Object.keys(columns).map((name) => column(rows, name as keyof Row, columns[name as keyof Row]?.type));
}

/** The parameters of `oneLater`, from a list of one row. */
export function oneParametersOf<Row>(columns: Columns<Row>, [row]: readonly Row[]): unknown[] {
  return Object.keys(columns).map((name) => {
    const value = (row as Row)[name as keyof Row];
    return value instanceof Date ? timeText(value) : value;
  });
}

/** As `givenLater`, for one row. `offset 0` hides its values from the planner, which would otherwise plan anew for each. */
export function oneLater(columns: object, condition: RawBuilder<unknown>): RawBuilder<unknown> {
  const values = Object.entries(columns).map(([name, { type }]) => sql`${null}::${sql.raw(type)} as ${sql.raw(name)}`);
  return sql`(select ${sql.join(values)} where ${condition} offset 0) as given`;
}

/** Fewer rows are not worth looking through. */
export const FOLDED_ROWS = 16;

/**
 * The parameters of `foldedLater`. A column that has one value in all rows is sent once, as an array whose only index is 0.
 * The rows must differ in some column.
 */
export function foldedParametersOf<Row>(columns: Columns<Row>, rows: readonly Row[]): unknown[] {
  const [first] = rows;
  return (Object.keys(columns) as (keyof Row)[]).map((name) => {
    const isSame = rows.length >= FOLDED_ROWS && rows.every((row) => row[name] === first?.[name]);
    const once = isSame ? column(rows.slice(0, 1), name, columns[name]?.type) : undefined;
    if (typeof once === 'string') return once === '{}' ? once : `[0:0]=${once}`;
    return column(rows, name, columns[name]?.type);
  });
}

/** As `givenLater`, for many rows that are much alike. `parameter` is the number of its first in the statement. */
export function foldedLater(columns: object, condition: RawBuilder<unknown>, parameter: number): RawBuilder<unknown> {
  const filled = Object.entries(columns).map(([name, { type }], at) =>
    sql.raw(`coalesce(${name}, ($${parameter + at}::${type}[])[0]) as ${name}`),
  );
  return sql`(select ${sql.join(filled)} from ${givenLater(columns, condition)}) as given`;
}

/**
 * Any number of rows as the table `given`, with one parameter for each column. The planner is not shown the first
 * column's length, so it finds no cheaper plan for a small batch, and keeps one for a prepared statement.
 */
export function given<Row>(columns: Columns<Row>, rows: readonly Row[]): RawBuilder<unknown> {
  return unnested(columns, parametersOf(columns, rows), sql`true`);
}

/** `given` in a prepared statement, whose rows come later. It is empty unless `condition` holds. */
export function givenLater(columns: object, condition: RawBuilder<unknown> = sql`true`): RawBuilder<unknown> {
  return unnested(columns, [], condition);
}

function unnested(
  columns: object,
  parameters: readonly unknown[],
  condition: RawBuilder<unknown>,
): RawBuilder<unknown> {
  const arrays = Object.entries(columns).map(([name, { type }], at) => {
    const array = sql`${parameters[at]}::${sql.raw(type)}[]`;
    return sql`unnest(${at === 0 ? sql`(select ${array})` : array}) as ${sql.raw(name)}`;
  });
  return sql`(select ${sql.join(arrays)} where ${condition}) as given`;
}

/** A statement that each step or run takes. It is compiled once, and each connection parses and plans it once. */
export class Prepared<Row = never> {
  #text: string | undefined;

  /** Only the places of the parameters in `statement` count. */
  constructor(private readonly statement: RawBuilder<unknown>) {}

  async execute(db: Db, parameters: unknown[]): Promise<Row[]> {
    this.#text ??= `${PREPARED}${this.statement.compile(db).sql}`;
    return (await db.executeQuery<Row>(CompiledQuery.raw(this.#text, parameters))).rows;
  }
}

export function insertFrom(table: TableName, columns: object, source: RawBuilder<unknown>): RawBuilder<unknown> {
  return sql`insert into stepwell.${sql.raw(table)} (${names(columns)}) select * from ${source}`;
}

export function insertRows<Row>(table: TableName, columns: Columns<Row>, rows: readonly Row[]): RawBuilder<unknown> {
  return insertFrom(table, columns, given(columns, rows));
}

/** Sets `columns` in the rows of `table` that have the same `keys`. */
export function updateFrom(
  table: TableName,
  keys: object,
  columns: object,
  source: RawBuilder<unknown>,
): RawBuilder<unknown> {
  return sql`
    update stepwell.${sql.raw(table)} as stored set (${names(columns)}) = row(${names(columns, 'given')})
    from ${source} where (${names(keys, 'stored')}) = (${names(keys, 'given')})`;
}
