// Exact counts of runs. They are read from the indexes that the filter has, so nothing is kept that could go stale.
import { RUN_STATUSES } from '@stepwell/contract/vocabulary';
import { type RawBuilder, sql } from 'kysely';
import { IS_LISTED_SCRIPT } from '../migrations/029-overview.ts';
import { matchesOf, type RunFilter } from '../runs/filter.ts';
import type { Db, RunStatus } from '../tables/index.ts';
import { IN_PART, partsOf, type Range } from './ranges.ts';
import { inRange, runsOf, runsWithStatus } from './reads.ts';

/** All the runs of these workflows, and perhaps the runs of scripts that no pool has started. */
export interface Subject {
  readonly workflows: readonly string[];
  readonly hasScripts: boolean;
}

/** How many runs of a workflow in a range have a status. It is never 0. */
export interface Tally extends Range {
  readonly workflow: string;
  readonly status: RunStatus;
  readonly count: number;
}

/**
 * Counts the runs with these statuses in ranges that follow each other without a gap. No index has a workflow's completed
 * runs alone, so they are all its runs less the others. That is one statement, so a run that ends meanwhile counts once.
 */
export async function tallyRuns(
  db: Db,
  { workflows, hasScripts }: Subject,
  ranges: readonly Range[],
  only?: readonly Exclude<RunStatus, 'completed'>[],
): Promise<Tally[]> {
  const inAny = inRange({ since: (ranges[0] as Range).since, before: (ranges.at(-1) as Range).before });
  const others = only ?? RUN_STATUSES.filter((status) => status !== 'completed');
  const ofPair = (when: RawBuilder<unknown>) => runsWithStatus(sql`pair.workflow`, sql`pair.status`, when);
  // `offset 0` keeps each subquery a look into an index, where the planner might join with the whole table.
  const { rows } = await sql<Omit<Tally, keyof Range> & { at: number }>`
    with active as materialized (
      select name as workflow from unnest(${workflows}::text[]) as name
      where exists (select from ${runsOf(sql`name`, inAny)} order by created_at offset 0)
    ), pair as materialized (
      select * from (select * from active, unnest(${others}::text[]) as status) as pair
      where exists (select from ${ofPair(inAny)} offset 0)
    ), other as materialized (
      select pair.*, at, (select count(*) from (select from ${ofPair(IN_PART)}) as found) as count
      from pair, ${partsOf(ranges)}
    )
    select workflow, status, at, sum(count)::bigint as count from (
      select workflow, status, at, count from other
      union all
      select workflow, 'completed', at, -count from other where ${sql.lit(!only)}
      union all
      select workflow, 'completed', at, (select count(*) from ${runsOf(sql`active.workflow`, IN_PART)})
      from active, ${partsOf(ranges)} where ${sql.lit(!only)}
      union all
      select workflow, status, width_bucket(created_at, ${ranges.map(({ since }) => since)}::timestamptz[]), 1
      from stepwell.runs
      where ${sql.lit(hasScripts)} and ${sql.raw(IS_LISTED_SCRIPT)} and ${inAny} and status = any(${only ?? RUN_STATUSES}::text[])
    ) as counted group by workflow, status, at having sum(count) > 0`.execute(db);
  return rows.map(({ at, ...tally }) => ({ ...tally, ...(ranges[at - 1] as Range) }));
}

/** It reads each match's row, so it is for a filter that chooses few. */
export async function tallyMatches(db: Db, filter: RunFilter): Promise<Omit<Tally, keyof Range>[]> {
  const counted = sql<Tally>`select workflow, status, count(*) from ${matchesOf(filter)} group by workflow, status`;
  return (await counted.execute(db)).rows;
}
