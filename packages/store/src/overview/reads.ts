// Reads of one workflow's runs that keep to that workflow's index. Where rows await a vacuum, the planner prefers the index
// of all runs by time, which follows the table's order, and would so read the whole span again for every workflow.
import { type RawBuilder, sql } from 'kysely';
import type { Range } from './ranges.ts';

type Sql = RawBuilder<unknown>;

/** The planner takes a range with unknown bounds to be narrow, whatever the statistics say, and so wants it in the index. */
const pinned = (column: Sql, value: Sql): Sql => sql`${column} between (select ${value}) and (select ${value})`;

/** Its bounds are hidden, because the statistics take the newest runs to be very few. */
export const inRange = ({ since, before }: Range): Sql =>
  sql`created_at >= (select ${since}::timestamptz) and created_at < (select ${before}::timestamptz)`;

/** What follows `from`. */
export const runsOf = (workflow: Sql, when: Sql): Sql =>
  sql`stepwell.runs where workflow = ${workflow} and ${pinned(sql`workflow`, workflow)} and ${when}`;

/** The same for any status but `completed`, newest first. `= any` keeps the planner from dropping the order's first column. */
export const runsWithStatus = (workflow: Sql, status: Sql, when: Sql): Sql => sql`
  stepwell.runs
  where workflow = any(array[${workflow}]) and status = ${status} and ${pinned(sql`status`, status)}
    and status <> 'completed' and ${when}
  order by workflow desc, created_at desc`;
