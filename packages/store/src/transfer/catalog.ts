import { sql } from 'kysely';
import type { Db } from '../tables/index.ts';

export interface Table {
  readonly name: string;
  /** Without those that Postgres computes. */
  readonly columns: readonly string[];
  readonly types: readonly string[];
  readonly references: readonly string[];
}

/**
 * These belong to a database, not to its data. A copy with the same installation id would share the original's jobs in
 * Redis, and a restored one with its sign-ins would admit those that have been revoked since.
 */
const NOT_MOVED = ['migrations', 'installation', 'processes', 'sign_ins'];

/** The tables that an export holds, each after those that it refers to. They are read from Postgres, so none is forgotten. */
export async function listTables(db: Db): Promise<Table[]> {
  const { rows } = await sql<Table>`
    select relname::text as name, array_agg(attname::text order by attnum) as columns,
      array_agg(format_type(atttypid, atttypmod) order by attnum) as types,
      array(
        select target.relname::text from pg_constraint join pg_class as target on target.oid = confrelid
        where conrelid = class.oid and confrelid <> conrelid
      ) as "references"
    from pg_class as class join pg_attribute on attrelid = class.oid and attnum > 0 and not attisdropped and attgenerated = ''
    where relnamespace = 'stepwell'::regnamespace and relkind = 'r' and relname <> all(${NOT_MOVED}::text[])
    group by class.oid, relname order by relname`.execute(db);
  const withReferences = (table: Table): Table[] => [
    ...rows.filter(({ name }) => table.references.includes(name)).flatMap(withReferences),
    table,
  ];
  return [...new Set(rows.flatMap(withReferences))];
}

/** The last value that each sequence gave, if any. */
export async function listSequences(db: Db): Promise<{ sequence: string; value: string | null }[]> {
  const { rows } = await sql<{ sequence: string; value: string | null }>`
    select sequencename::text as sequence, last_value::text as value from pg_sequences
    where schemaname = 'stepwell' order by 1`.execute(db);
  return rows;
}

/** Until the transaction ends, values have one text whatever the server's settings, and a slow disk does not end it. */
export async function settleSession(db: Db): Promise<void> {
  await sql`
    set local timezone = 'UTC'; set local datestyle = 'ISO'; set local extra_float_digits = 3;
    set local bytea_output = 'hex'; set local idle_in_transaction_session_timeout = '10min'`.execute(db);
}
