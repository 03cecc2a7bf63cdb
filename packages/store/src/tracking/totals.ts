import { sql } from 'kysely';
import { matching } from '../sql/conditions.ts';
import type { Db, TrackedScope, TrackedTotal } from '../tables/index.ts';

/** It reads no item. */
export async function listTrackedTotals(db: Db, { workflow, run }: TrackedScope): Promise<TrackedTotal[]> {
  const { rows } = await sql<TrackedTotal>`
    select module, queue, trail, stage, state, sum(count)::bigint as count from stepwell.tracked_totals
    where ${matching({ workflow, run })} and count > 0 group by module, queue, trail, stage, state order by stage, state`.execute(
    db,
  );
  return rows;
}

export async function listTrackedWorkflows(db: Db): Promise<string[]> {
  const { rows } = await sql<{ workflow: string }>`
    select workflow from stepwell.tracked_totals where count > 0
    union select workflow from stepwell.tracked_runs order by workflow`.execute(db);
  return rows.map(({ workflow }) => workflow);
}

export async function countTrackedRuns(
  db: Db,
  { workflow, run }: TrackedScope,
): Promise<{ status: string; count: number }[]> {
  const { rows } = await sql<{ status: string; count: number }>`
    select status, count(*) from stepwell.tracked_runs where ${matching({ workflow, id: run })} group by status`.execute(
    db,
  );
  return rows;
}

/** These depend on the clock, so they are counted, from indexes that hold only such items. */
export async function countTrackedWaits(
  db: Db,
  { workflow, run }: TrackedScope,
): Promise<{ retriesDue: number; liveLeases: number; expiredLeases: number }> {
  const items = sql`select count(*) from stepwell.tracked_items where ${matching({ workflow, run })}`;
  const { rows } = await sql<{ retriesDue: number; liveLeases: number; expiredLeases: number }>`
    select (${items} and state = 'retry_ready' and (next_retry_at > now()) is not true) as "retriesDue",
      (${items} and lease_expires_at > now()) as "liveLeases",
      (${items} and lease_expires_at <= now()) as "expiredLeases"`.execute(db);
  return rows[0] as (typeof rows)[number];
}
