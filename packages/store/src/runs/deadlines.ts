import { sql } from 'kysely';
import type { Db } from '../tables/index.ts';

export const IS_OVERDUE = sql`deadline_at <= now() and not is_late and (finished_at is null or finished_at > deadline_at)`;

/**
 * Marks runs that have passed their deadline unfinished, and stores the event for each in the same statement, so a run is
 * announced once. A run that has ended since, but too late, counts too. Gives how many it marked.
 */
export async function markLateRuns(db: Db, limit: number): Promise<number> {
  const { numAffectedRows } = await sql`
    with marked as (
      update stepwell.runs set is_late = true where key = any(array(
        select key from stepwell.runs
        where ${IS_OVERDUE}
        order by deadline_at limit ${limit} for no key update skip locked
      ))
      returning json_build_object('id', id, 'workflow', workflow, 'isChild', parent is not null, 'error', error) as facts, options
    )
    insert into stepwell.events (kind, topic, depth, bytes, facts, source)
    select 'run', 'late', 0, octet_length(facts::text), facts, options from marked`.execute(db);
  return Number(numAffectedRows);
}
