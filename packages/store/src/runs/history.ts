import { sql } from 'kysely';
import { omit, type Row } from '../tables/columns.ts';
import { type Db, type HistoryRow, TABLES } from '../tables/index.ts';

export type StepTotal = Omit<Row<typeof TABLES.trimmed_totals>, 'run'>;

/** A run's history, added up by step and status. What has been trimmed counts too. */
export async function totalHistory(db: Db, run: string): Promise<StepTotal[]> {
  const { rows } = await sql<StepTotal>`
    select path, status, is_replayed, sum(count)::bigint as count, min(first_entry) as first_entry, min(started_at) as started_at,
      max(finished_at) as finished_at
    from (
      select path, status, is_replayed, count, entry as first_entry, started_at, finished_at from stepwell.history where run = ${run}
      union all
      select path, status, is_replayed, count, first_entry, started_at, finished_at from stepwell.trimmed_totals where run = ${run}
    ) as every group by path, status, is_replayed`.execute(db);
  return rows;
}

/** The first entry after this one that the history or the log still has. */
export async function findNextEntry(db: Db, run: string, after: number): Promise<number | undefined> {
  const { rows } = await sql<{ entry: number | null }>`
    select least(
      (select min(entry) from stepwell.history where run = ${run} and entry > ${after}),
      (select min(entry) from stepwell.logs where run = ${run} and entry > ${after})
    ) as entry`.execute(db);
  return rows[0]?.entry ?? undefined;
}

const ATTEMPT = omit(TABLES.history, 'input', 'output', 'run', 'count', 'item_id', 'facts');
export type Attempt = Row<typeof ATTEMPT>;

function selectAttempts(db: Db, run: string) {
  const columns = Object.keys(ATTEMPT) as (keyof Attempt)[];
  return db.selectFrom('stepwell.history').select(columns).where('run', '=', run);
}

/** Each item of a batch that has failed for good has the same failure in a row of its own. */
const IS_NO_ECHO = sql<boolean>`not (status = 'failed' and item is not null and item_id is null and path like '%/batch')`;

/** Every failure, and every other attempt outside fan-outs, between two entries. */
export async function listNotableAttempts(db: Db, run: string, after: number, upTo: number): Promise<Attempt[]> {
  return selectAttempts(db, run)
    .where('entry', '>', after)
    .where('entry', '<=', upTo)
    .where(sql<boolean>`(error is not null or (attempt is not null and item is null))`)
    .where(IS_NO_ECHO)
    .orderBy('entry')
    .execute();
}

/** Newest first. */
export async function listFailures(db: Db, run: string, limit: number): Promise<Attempt[]> {
  const failures = selectAttempts(db, run).where('status', '=', 'failed').where(IS_NO_ECHO);
  return failures.orderBy('entry', 'desc').limit(limit).execute();
}

/** Newest first: one step's, or without a path all outside fan-outs. */
export async function listAttempts(
  db: Db,
  run: string,
  { path, hasFailed, before, limit }: { path?: string; hasFailed?: boolean; before?: number; limit: number },
): Promise<Attempt[]> {
  const all = selectAttempts(db, run);
  const chosen = path === undefined ? all.where('item', 'is', null) : all.where('path', '=', path);
  const older = before === undefined ? chosen : chosen.where('entry', '<', before);
  return older
    .where(sql<boolean>`(error is not null or (attempt is not null and ${!hasFailed}))`)
    .orderBy('entry', 'desc')
    .limit(limit)
    .execute();
}

export async function findAttemptValues(
  db: Db,
  run: string,
  entry: number,
): Promise<Pick<HistoryRow, 'input' | 'output'> | undefined> {
  const values = db.selectFrom('stepwell.history').select(['input', 'output']);
  return values.where('run', '=', run).where('entry', '=', entry).executeTakeFirst();
}
