import { sql } from 'kysely';
import type { Db } from '../tables/index.ts';

const CHECKPOINT_AFTER_BYTES = 64 * 1024 * 1024;

/**
 * Does the work of Postgres's background processes, which PGlite lacks. Without it dead rows would make each step
 * slower than the last, and the write-ahead log would only grow.
 */
export async function keepUp(db: Db): Promise<void> {
  await sql`select pg_stat_force_next_flush()`.execute(db);
  const tables = await sql<{ name: string }>`
    select format('%I.%I', schemaname, relname) as name from pg_stat_user_tables
    where greatest(n_dead_tup, n_mod_since_analyze) > 1000 + n_live_tup / 5
  `.execute(db);
  for (const { name } of tables.rows) await sql`vacuum (analyze) ${sql.raw(name)}`.execute(db);

  const log = await sql`
    select from pg_control_checkpoint() where pg_current_wal_insert_lsn() - redo_lsn > ${CHECKPOINT_AFTER_BYTES}
  `.execute(db);
  if (log.rows.length > 0) await sql`checkpoint`.execute(db);
}
