import { sql } from 'kysely';
import type { Db, RateLimitRow, RunRow } from '../tables/index.ts';

export interface RateLimitState extends RateLimitRow {
  /** Postgres's time once the lock is held. */
  now: Date;
  last: Pick<RunRow, 'id' | 'status' | 'finished_at'> | undefined;
}

/** Locks a workflow's limits until the transaction ends, so that its triggers are decided one at a time, fleet-wide. */
export async function lockRateLimits(db: Db, workflow: string): Promise<RateLimitState> {
  const row = await db
    .insertInto('stepwell.rate_limits')
    .values({ workflow })
    .onConflict((conflict) => conflict.column('workflow').doUpdateSet({ workflow }))
    .returningAll()
    .returning(sql<Date>`clock_timestamp()`.as('now'))
    .executeTakeFirstOrThrow();
  return withLastRun(db, row);
}

/** Undefined before the first run that the limits have let through. */
export async function readRateLimits(db: Db, workflow: string): Promise<RateLimitState | undefined> {
  const row = await db
    .selectFrom('stepwell.rate_limits')
    .selectAll()
    .select(sql<Date>`clock_timestamp()`.as('now'))
    .where('workflow', '=', workflow)
    .executeTakeFirst();
  return row && withLastRun(db, row);
}

async function withLastRun(db: Db, row: Omit<RateLimitState, 'last'>): Promise<RateLimitState> {
  const lastRun = db
    .selectFrom('stepwell.runs')
    .select(['id', 'status', 'finished_at'])
    .where('key', '=', row.last_run);
  return { ...row, last: await lastRun.executeTakeFirst() };
}

export async function saveRateLimits(db: Db, { workflow, ...state }: RateLimitRow): Promise<void> {
  await db.updateTable('stepwell.rate_limits').set(state).where('workflow', '=', workflow).execute();
}
