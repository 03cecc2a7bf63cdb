import { sql } from 'kysely';
import { COUNT, matching } from '../sql/conditions.ts';
import type { Db, TrackedScope, TrackedTotal } from '../tables/index.ts';
import { TROUBLES } from './items.ts';

/** Reads only the table of totals, so its cost does not grow with the number of items. */
export async function listTrackedTotals(db: Db, { workflow, run }: TrackedScope): Promise<TrackedTotal[]> {
  const groups = ['module', 'queue', 'trail', 'stage', 'state'] as const;
  const totals = db
    .selectFrom('stepwell.tracked_totals')
    .select([...groups, sql<number>`sum(count)::bigint`.as('count')]);
  const chosen = totals.where((is) => is.and({ workflow, run })).where('count', '>', 0);
  return chosen.groupBy(groups).orderBy('stage').orderBy('state').execute();
}

export async function listTrackedWorkflows(db: Db): Promise<string[]> {
  const withItems = db.selectFrom('stepwell.tracked_totals').select('workflow').where('count', '>', 0);
  const all = withItems.union(db.selectFrom('stepwell.tracked_runs').select('workflow'));
  return (await all.orderBy('workflow').execute()).map(({ workflow }) => workflow);
}

export async function countTrackedRuns(
  db: Db,
  { workflow, run }: TrackedScope,
): Promise<{ status: string; count: number }[]> {
  const runs = db.selectFrom('stepwell.tracked_runs').where((is) => is.and({ workflow, id: run }));
  return runs.select(['status', COUNT]).groupBy('status').execute();
}

/** These counts depend on the clock, so no totals are kept for them. Partial indexes hold just the items concerned. */
export async function countTrackedWaits(
  db: Db,
  { workflow, run }: TrackedScope,
): Promise<{ retriesDue: number; liveLeases: number; expiredLeases: number }> {
  const items = sql`select count(*) from stepwell.tracked_items where ${matching({ workflow, run })}`;
  const { rows } = await sql<{ retriesDue: number; liveLeases: number; expiredLeases: number }>`
    select (${items} and ${TROUBLES.retry_due}) as "retriesDue",
      (${items} and lease_expires_at > now()) as "liveLeases",
      (${items} and ${TROUBLES.expired_lease}) as "expiredLeases"`.execute(db);
  return rows[0] as (typeof rows)[number];
}
