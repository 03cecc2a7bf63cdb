import { type RawBuilder, sql } from 'kysely';
import { matching } from '../sql/conditions.ts';
import type { Db, TableName } from '../tables/index.ts';

/** What ended before `before`, of one workflow or of all. */
export interface PruneScope {
  readonly before: Date;
  readonly workflow?: string;
}

export function ofWorkflow({ workflow }: PruneScope, table: string): RawBuilder<boolean> {
  return matching({ [`${table}.workflow`]: workflow });
}

/** `rows` is a table and a condition on it. */
export async function countRows(db: Db, rows: RawBuilder<unknown>): Promise<number> {
  return (await sql<{ count: number }>`select count(*) from ${rows}`.execute(db)).rows[0]?.count ?? 0;
}

/** Deletes up to `limit` rows, and gives how many. It passes over a row that is in use, and so waits for nobody. */
export async function deleteSome(db: Db, table: TableName, where: RawBuilder<unknown>, limit: number): Promise<number> {
  const name = sql.id('stepwell', table);
  const { numAffectedRows } = await sql`
    delete from ${name} where ctid = any(array(select ctid from ${name} where ${where} limit ${limit} for update skip locked))
  `.execute(db);
  return Number(numAffectedRows);
}
