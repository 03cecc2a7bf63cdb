// Tables are declared as values, so that one declaration gives Kysely its types and batch statements their casts.
import type { Generated } from 'kysely';

/** A `json` column is read and written as its text, so that only the value codec ever parses it. */
export type Json = string;

export interface Column<Value = unknown, HasDefault extends boolean = boolean> {
  /** Postgres's name for the type. */
  readonly type: string;
  readonly isNullable: boolean;
  /** Postgres fills it in: it has a default, or is an identity or a generated column. */
  readonly hasDefault: HasDefault;
  /** Never set. It carries the type of what the driver reads. */
  readonly value?: [Value];
}

export const column = <Value>(type: string): Column<Value, false> => ({ type, isNullable: false, hasDefault: false });

export const text = column<string>('text');
export const uuid = column<string>('uuid');
export const json = column<Json>('json');
export const integer = column<number>('integer');
export const bigint = column<number>('bigint');
export const double = column<number>('double precision');
export const boolean = column<boolean>('boolean');
export const timestamp = column<Date>('timestamp with time zone');
export const bytea = column<Buffer>('bytea');
export const textArray = column<string[]>('text[]');

/** Text that Stepwell only ever sets to one of these values. */
export const oneOf = <const Value extends string>(_values: readonly Value[]) => column<Value>('text');

export function nullable<Value>(base: Column<Value, false>): Column<Value | null, false> {
  return { ...base, isNullable: true };
}

export function defaulted<Value>(base: Column<Value, false>): Column<Value, true> {
  return { ...base, hasDefault: true };
}

type ValueOf<Declared> = Declared extends Column<infer Value> ? Value : never;

/** A row of these columns, as it is read. */
export type Row<Columns> = { [Name in keyof Columns]: ValueOf<Columns[Name]> };

/** The same for Kysely, which lets an insert leave out the columns that have a default. */
export type KyselyTable<Columns> = {
  [Name in keyof Columns]: Columns[Name] extends Column<infer Value, true> ? Generated<Value> : ValueOf<Columns[Name]>;
};

export function pick<Columns, Name extends keyof Columns>(columns: Columns, ...names: Name[]): Pick<Columns, Name> {
  return Object.fromEntries(names.map((name) => [name, columns[name]])) as Pick<Columns, Name>;
}

export function omit<Columns extends object, Name extends keyof Columns>(columns: Columns, ...names: Name[]) {
  const kept = Object.entries(columns).filter(([name]) => !names.includes(name as Name));
  return Object.fromEntries(kept) as Omit<Columns, Name>;
}
