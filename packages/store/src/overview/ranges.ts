import { type RawBuilder, sql } from 'kysely';
import type { Db } from '../tables/index.ts';

/** The runs that were submitted at `since` or later, and before `before`. */
export interface Range {
  readonly since: Date;
  readonly before: Date;
}

/** Holds for the runs of the row `part`. */
export const IN_PART = sql`created_at >= part.since and created_at < part.before`;

/** The ranges as the table `part`, whose column `at` numbers them from 1. */
export const partsOf = (ranges: readonly Range[]): RawBuilder<unknown> => sql`
  unnest(${ranges.map(({ since }) => since)}::timestamptz[], ${ranges.map(({ before }) => before)}::timestamptz[])
    with ordinality as part (since, before, at)`;

/** Cuts a range at those of the times that lie inside it, which must be in order. */
export function cutAt({ since, before }: Range, times: readonly Date[]): Range[] {
  const starts = [since, ...times.filter((time) => time > since && time < before)];
  return starts.map((start, at) => ({ since: start, before: starts[at + 1] ?? before }));
}

/**
 * Cuts a range into slices of `size` runs of any workflow, so that a statement about one slice is short. A slice also takes
 * the rest of its last run's millisecond. With `isUnfinished`, only such runs count towards the size.
 */
export async function sliceRuns(db: Db, range: Range, size: number, isUnfinished = false): Promise<Range[]> {
  const cuts: Date[] = [];
  for (;;) {
    const { rows } = await sql<{ created_at: Date }>`
      select created_at from stepwell.runs
      where created_at >= ${cuts.at(-1) ?? range.since} and created_at < ${range.before}
        and ${isUnfinished ? sql`finished_at is null` : sql`true`}
      order by created_at offset ${size - 1} limit 1`.execute(db);
    if (!rows[0]) return cutAt(range, cuts);
    cuts.push(new Date(rows[0].created_at.getTime() + 1));
  }
}
