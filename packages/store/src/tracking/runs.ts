import { sql } from 'kysely';
import { matching } from '../sql/conditions.ts';
import type { Db, TrackedRunRow } from '../tables/index.ts';

const RUNS = 'stepwell.tracked_runs';

export async function addTrackedRun(db: Db, run: TrackedRunRow): Promise<void> {
  await db.insertInto(RUNS).values(run).execute();
}

export function findTrackedRun(db: Db, id: string): Promise<TrackedRunRow | undefined> {
  return db.selectFrom(RUNS).selectAll().where('id', '=', id).executeTakeFirst();
}

export function endTrackedRun(
  db: Db,
  id: string,
  end: Pick<TrackedRunRow, 'status' | 'last_error'> & Partial<TrackedRunRow>,
): Promise<TrackedRunRow | undefined> {
  const update = db.updateTable(RUNS).set({ ...end, finished_at: sql`clock_timestamp()` });
  return update.where('id', '=', id).returningAll().executeTakeFirst();
}

/** Newest first. `after` is the id of the last run of the page before. */
export function listTrackedRuns(
  db: Db,
  { workflow, status }: { workflow?: string; status?: string },
  { limit, offset = 0, after }: { limit: number; offset?: number; after?: string },
): Promise<TrackedRunRow[]> {
  let query = db.selectFrom(RUNS).selectAll().where(matching({ workflow, status }));
  if (after !== undefined)
    query = query.where('arrival', '<', db.selectFrom(RUNS).select('arrival').where('id', '=', after));
  return query.orderBy('arrival', 'desc').limit(limit).offset(offset).execute();
}
