// Postgres keeps every dead row that the oldest transaction could still see, and each search for the next job walks past them.
import { sql } from 'kysely';
import { isLockTimeout } from '../connection/errors.ts';
import type { Db } from '../tables/index.ts';

export interface VacuumHolder {
  /** Names it for an operator. */
  readonly name: string;
  /** The id of the transaction that it is, or that it waits behind. */
  readonly xid: string;
  /** How many transactions have begun since. */
  readonly age: number;
}

/**
 * What holds vacuum back longest. A transaction that has written does so for every database, and shows in the snapshots of
 * other sessions too, so it comes before those.
 */
export async function findVacuumHolder(db: Db): Promise<VacuumHolder | undefined> {
  const { rows } = await sql<VacuumHolder>`
    select name, xid::text, age from (
      select format('the connection with process id %s (user %s, application "%s"%s)', pid, usename, application_name, ', ' || state) as name,
        coalesce(backend_xid, backend_xmin) as xid,
        greatest(age(backend_xid), case when datname = current_database() or datname is null then age(backend_xmin) end) as age,
        age(backend_xid) as written
      from pg_stat_activity where backend_type is distinct from 'autovacuum worker' and pid <> pg_backend_pid()
      union all select format('the replication slot "%s"', slot_name), xmin, age(xmin), null from pg_replication_slots
      union all select format('the prepared transaction "%s"', gid), transaction, age(transaction), age(transaction) from pg_prepared_xacts
    ) as holders
    where age is not null order by age desc, written desc nulls last limit 1`.execute(db);
  return rows[0];
}

export async function measureJobs(db: Db): Promise<number> {
  const { rows } = await sql<{ bytes: number }>`
    select coalesce(pg_relation_size(to_regclass('bullmq.job')), 0) as bytes`.execute(db);
  return rows[0]?.bytes ?? 0;
}

/**
 * Writes BullMQ's live jobs into empty tables. Unlike vacuum, TRUNCATE does not wait for old snapshots. Those then see no
 * jobs, which is harmless for a queue and is why no table of Stepwell's own is treated so. It gives up where another holds a lock for long.
 */
export async function rewriteJobs(db: Db): Promise<void> {
  const rewritten = sql`
    do $$ declare jobs bullmq.job[]; begin
      set local lock_timeout = '200ms';
      lock table bullmq.job, bullmq.event;
      jobs := array(select job from bullmq.job);
      truncate bullmq.job, bullmq.event cascade;
      insert into bullmq.job select * from unnest(jobs);
    end $$`.execute(db);
  await rewritten.catch((error) => isLockTimeout(error) || Promise.reject(error));
}
