import { sql } from 'kysely';
import type { Db } from '../tables/index.ts';
import { IN_PART, partsOf, type Range } from './ranges.ts';
import { runsOf } from './reads.ts';

export interface Durations {
  /** How many runs they come from. */
  readonly runs: number;
  readonly medianMs: number;
  readonly p95Ms: number;
}

/** Reads the first `share` runs of a workflow in each range, and measures those that have completed, if any has. */
export async function measureDurations(
  db: Db,
  workflow: string,
  ranges: readonly (Range & { readonly share: number })[],
): Promise<Durations | undefined> {
  const { rows } = await sql<{ runs: number; ms: [number, number] | null }>`
    select count(*) as runs,
      percentile_disc(array[0.5, 0.95]) within group (order by greatest(0, date_part('epoch', took) * 1000)) as ms
    from ${partsOf(ranges)}, lateral (
      select status, finished_at - coalesce(started_at, created_at) as took
      from ${runsOf(sql`${workflow}::text`, IN_PART)}
      order by created_at limit (${ranges.map(({ share }) => share)}::int[])[at]
    ) as sample where status = 'completed'`.execute(db);
  const { runs = 0, ms } = rows[0] ?? {};
  return ms ? { runs, medianMs: Math.round(ms[0]), p95Ms: Math.round(ms[1]) } : undefined;
}
