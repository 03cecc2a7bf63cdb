/** Postgres ends the transaction of a frozen or cut-off process after this, which frees the runs that it had locked. */
const IDLE_TRANSACTION_MS = 12_000;

/** What Stepwell's statements rely on, whatever the server, the database or the role has as its default. */
const RELIED_ON = {
  default_transaction_isolation: 'read committed',
  DateStyle: 'ISO, MDY',
  IntervalStyle: 'postgres',
  TimeZone: 'UTC',
  client_encoding: 'UTF8',
  extra_float_digits: '3',
  bytea_output: 'hex',
  standard_conforming_strings: 'on',
  array_nulls: 'on',
  transform_null_equals: 'off',
  plan_cache_mode: 'auto',
  jit: 'off',
  statement_timeout: '0',
  lock_timeout: '0',
  transaction_timeout: '0',
  idle_session_timeout: '0',
  idle_in_transaction_session_timeout: String(IDLE_TRANSACTION_MS),
};

/** A setting that this version of Postgres lacks is left out. */
function setting(values: Record<string, string>): string {
  const rows = Object.entries({ ...RELIED_ON, ...values }).map(([name, value]) => `('${name}', '${value}')`);
  return `select set_config(name, value, false) from (values ${rows}) as wanted (name, value)
    where current_setting(name, true) is not null`;
}

/**
 * A commit has to reach the disk, and a stricter choice, such as waiting for a replica, stands. Postgres's own compression
 * would take a tenth of a fan-out's checkpoint, but not every build has lz4.
 */
export const FOR_RECORDS = `${setting({ search_path: 'pg_catalog' })};
  select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off';
  select set_config(name, 'lz4', false) from pg_settings where name = 'default_toast_compression' and 'lz4' = any(enumvals)`;

export const FOR_JOBS = setting({ search_path: 'bullmq', synchronous_commit: 'off' });
