import { sql } from 'kysely';
import { matchesOf, type RunFilter } from '../runs/filter.ts';
import type { Db, Json } from '../tables/index.ts';

export interface VersionUse {
  readonly workflow: string;
  readonly definition: string;
  readonly file: Json;
  readonly build: string | null;
  readonly unfinished: number;
  readonly oldest: Date;
  readonly newest: Date;
}

/** The definitions of the unfinished runs that a filter chooses, by workflow, and the latest first. */
export async function listVersionsInUse(db: Db, filter: RunFilter): Promise<VersionUse[]> {
  const { rows } = await sql<VersionUse>`
    select used.*, file, build from (
      select workflow, definition, count(*) as unfinished, min(created_at) as oldest, max(created_at) as newest
      from ${matchesOf({ ...filter, isUnfinished: true })} and status in ('queued', 'running', 'waiting') and kind = 'workflow'
      group by 1, 2
    ) as used join stepwell.definitions on hash = definition
    order by workflow, newest desc`.execute(db);
  return rows;
}
