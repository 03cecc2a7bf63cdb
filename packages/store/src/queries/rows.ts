import { type RawBuilder, sql } from 'kysely';

/** The SQL type of each column of `Row` that a statement takes. */
export type Columns<Row> = { readonly [Name in keyof Row]?: string };

export function names(columns: object, table = ''): RawBuilder<unknown> {
  return sql.raw(
    Object.keys(columns)
      .map((name) => `${table && `${table}.`}${name}`)
      .join(', '),
  );
}

/** Any number of rows as the table `given`, with one parameter for each column. */
export function given<Row>(columns: Columns<Row>, rows: readonly Row[]): RawBuilder<unknown> {
  const arrays = Object.entries(columns).map(([name, type]) => {
    return sql`${rows.map((row) => row[name as keyof Row] ?? null)}::${sql.raw(String(type))}[]`;
  });
  return sql`unnest(${sql.join(arrays)}) as given (${names(columns)})`;
}

export function insertRows<Row>(table: string, columns: Columns<Row>, rows: readonly Row[]): RawBuilder<unknown> {
  return sql`insert into ${sql.raw(table)} (${names(columns)}) select * from ${given(columns, rows)}`;
}

/** Sets `columns` in the rows of `table` that have the same `keys`. */
export function updateRows<Row>(
  table: string,
  keys: Columns<Row>,
  columns: Columns<Row>,
  rows: readonly Row[],
): RawBuilder<unknown> {
  return sql`
    update ${sql.raw(table)} as stored set (${names(columns)}) = row(${names(columns, 'given')})
    from ${given({ ...keys, ...columns }, rows)} where (${names(keys, 'stored')}) = (${names(keys, 'given')})`;
}

/** Holds for every row without a family, and otherwise for that family's. */
export function inFamily(family: string | undefined): RawBuilder<boolean> {
  return family === undefined ? sql`true` : sql`root = ${family}`;
}
