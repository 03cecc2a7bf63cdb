// Which of a schedule's ticks have had a run.
import { sql } from 'kysely';
import type { Db } from '../tables/index.ts';

/** Until the transaction ends, a backfill of this workflow takes turns with any other, and with its schedules. */
export async function lockTicks(db: Db, workflow: string, by: 'backfill' | 'schedule'): Promise<void> {
  const lock = by === 'backfill' ? sql`pg_advisory_xact_lock` : sql`pg_advisory_xact_lock_shared`;
  await sql`select ${lock}(hashtext('stepwell.ticks'), hashtext(${workflow}))`.execute(db);
}

export interface TickRuns {
  /** By the tick's time. A rejected run has done nothing, and does not count. */
  readonly counts: ReadonlyMap<number, { readonly all: number; readonly backfilled: number }>;
  /** Ticks in this span may have had runs that have been pruned. */
  readonly pruned: { readonly first: Date; readonly last: Date } | undefined;
}

export async function readTickRuns(db: Db, workflow: string, first: Date, last: Date): Promise<TickRuns> {
  const { rows } = await sql<{ tick: Date; all: number; backfilled: number }>`
    select tick, count(*) as all, count(started_by) as backfilled from stepwell.runs
    where workflow = ${workflow} and tick between ${first} and ${last} and status <> 'rejected' group by tick`.execute(
    db,
  );
  // Asked second, so that a run which is pruned in between is seen by one of the two.
  const pruned = await db
    .selectFrom('stepwell.pruned_ticks')
    .selectAll()
    .where('workflow', '=', workflow)
    .executeTakeFirst();
  return { counts: new Map(rows.map(({ tick, ...counts }) => [tick.getTime(), counts])), pruned };
}
