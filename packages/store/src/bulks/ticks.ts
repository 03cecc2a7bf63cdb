// Which of a schedule's ticks have had a run.
import { sql } from 'kysely';
import { SHOWN_STATUS } from '../runs/runs.ts';
import type { Db, Json, RunStatus } from '../tables/index.ts';

/** Until the transaction ends, a backfill of this workflow takes turns with any other, and with its schedules. */
export async function lockTicks(db: Db, workflow: string, by: 'backfill' | 'schedule'): Promise<void> {
  const lock = by === 'backfill' ? sql`pg_advisory_xact_lock` : sql`pg_advisory_xact_lock_shared`;
  await sql`select ${lock}(hashtext('stepwell.ticks'), hashtext(${workflow}))`.execute(db);
}

export const IS_BACKFILLED = sql<boolean>`tick is not null and started_by is not null`.as('is_backfilled');

export interface TickRun {
  readonly id: string;
  readonly options: Json;
  readonly is_backfilled: boolean;
}

export interface TickRuns {
  /** By the tick's time. A rejected run has done nothing, and does not count. */
  readonly runs: ReadonlyMap<number, readonly TickRun[]>;
  /** Ticks in this span may have had runs that have been pruned. */
  readonly pruned: { readonly first: Date; readonly last: Date } | undefined;
}

export async function readTickRuns(db: Db, workflow: string, first: Date, last: Date): Promise<TickRuns> {
  const rows = await db
    .selectFrom('stepwell.runs')
    .select(['tick', 'id', 'options', IS_BACKFILLED])
    .where(sql<boolean>`workflow = ${workflow} and tick between ${first} and ${last} and status <> 'rejected'`)
    .execute();
  const runs = new Map<number, TickRun[]>();
  for (const { tick, ...run } of rows) runs.set(Number(tick), [...(runs.get(Number(tick)) ?? []), run]);
  // Asked second, so that a run which is pruned in between is seen by one of the two.
  return { runs, pruned: await readPrunedTicks(db, workflow) };
}

export function readPrunedTicks(db: Db, workflow: string): Promise<TickRuns['pruned']> {
  return db.selectFrom('stepwell.pruned_ticks').selectAll().where('workflow', '=', workflow).executeTakeFirst();
}

export type TickStatus = readonly [time: number, status: RunStatus];

/** The runs of the ticks in a span, by tick. Of one tick's runs the latest comes first, and the rejected ones last. */
export async function listTickStatuses(db: Db, workflow: string, since: Date, before: Date): Promise<TickStatus[]> {
  const { rows } = await sql<{ runs: Json | null }>`
    select json_agg(
      json_build_array(date_part('epoch', tick) * 1000, ${SHOWN_STATUS}) order by tick, status = 'rejected', created_at desc
    ) as runs
    from stepwell.runs as run where workflow = ${workflow} and tick >= ${since} and tick < ${before}`.execute(db);
  return JSON.parse(rows[0]?.runs ?? '[]');
}
