import { sql } from 'kysely';
import type { Db, Json, RunRow, RunStatus } from '../tables/index.ts';
import { Prepared } from './rows.ts';

export type RunSummary = Omit<RunRow, 'inputs' | 'output'> & { parent_id: string | null };
export type RunValues = { inputs: Json; output: Json | null };

const SUMMARY = [
  ...(['key', 'id', 'root', 'parent', 'parent_task', 'depth', 'queue', 'workflow', 'definition', 'status'] as const),
  ...(['is_cancelling', 'version', 'snapshot_bytes', 'changes_bytes', 'last_entry', 'has_logs'] as const),
  ...(['created_at', 'started_at', 'finished_at', 'options', 'progress', 'error'] as const),
];
const PARENT_ID = sql<string | null>`(select id from stepwell.runs where key = run.parent)`;

function selectRuns(db: Db) {
  return db.selectFrom('stepwell.runs as run').select([...SUMMARY, PARENT_ID.as('parent_id')]);
}

/** Spelt so that the planner finds each run by its id, whatever else is asked of it. */
const NAMED = sql`
  unnest((select ${null}::text[])) as wanted, lateral (select * from stepwell.runs where id = wanted offset 0) as run`;

const SUMMARIES = new Prepared<RunSummary>(
  sql`select ${sql.raw(SUMMARY.join(', '))}, ${PARENT_ID} as parent_id from ${NAMED}`,
);
const ENDED = new Prepared<{ id: string; has_ended: boolean }>(
  sql`select id, finished_at is not null as has_ended from ${NAMED}`,
);
const SMALL_VALUES = new Prepared<RunValues & { id: string }>(sql`
  select id, inputs, output from ${NAMED}
  where pg_column_size(inputs) + coalesce(pg_column_size(output), 0) < 2000
    and pg_column_compression(inputs) is null and pg_column_compression(output) is null`);

/** Leaves out the inputs and the output, which can be large. */
export function findRunSummaries(db: Db, ids: readonly string[]): Promise<RunSummary[]> {
  return SUMMARIES.execute(db, [ids]);
}

export async function findRunSummary(db: Db, id: string): Promise<RunSummary | undefined> {
  return (await findRunSummaries(db, [id]))[0];
}

/** Says of each of these runs that exists whether it has ended. */
export function readHaveEnded(db: Db, ids: readonly string[]): Promise<{ id: string; has_ended: boolean }[]> {
  return ENDED.execute(db, [ids]);
}

/** Leaves out the runs whose values are large, so that any number can be asked for at once. */
export async function readSmallRunValues(db: Db, ids: readonly string[]): Promise<Map<string, RunValues>> {
  return new Map((await SMALL_VALUES.execute(db, [ids])).map(({ id, ...values }) => [id, values]));
}

const VALUES = new Prepared<RunValues>(sql`select inputs, output from stepwell.runs where id = ${null}`);

export async function readRunValues(db: Db, id: string): Promise<RunValues | undefined> {
  return (await VALUES.execute(db, [id]))[0];
}

export interface RunFilter {
  readonly workflow?: string;
  readonly status?: RunStatus;
  readonly hasItems?: boolean;
  /** Only runs without a parent that have not ended. */
  readonly isUnfinishedRoot?: boolean;
  /** The id of the last run of the page before. */
  readonly after?: string;
  readonly limit: number;
}

/** Newest first. The runs of a pool's script are listed only by their workflow's name. */
export async function listRuns(db: Db, filter: RunFilter): Promise<RunSummary[]> {
  let query = selectRuns(db).orderBy('created_at', 'desc').orderBy('key', 'desc').limit(filter.limit);
  if (filter.workflow !== undefined) query = query.where('workflow', '=', filter.workflow);
  else if (!filter.isUnfinishedRoot) query = query.where(sql<boolean>`(queue is null or workflow not like 'script:%')`);
  if (filter.status !== undefined) query = query.where('status', '=', filter.status);
  if (filter.hasItems) query = query.where(sql<boolean>`exists (select from stepwell.item_totals where run = key)`);
  if (filter.isUnfinishedRoot) query = query.where('finished_at', 'is', null).where('parent', 'is', null);
  if (filter.after !== undefined) {
    query = query.where(
      sql<boolean>`(created_at, key) < (select created_at, key from stepwell.runs where id = ${filter.after})`,
    );
  }
  return query.execute();
}

export async function listChildren(
  db: Db,
  parent: string,
  limit: number,
  { isUnfinished = false } = {},
): Promise<RunSummary[]> {
  const children = selectRuns(db).where('parent', '=', parent).orderBy('created_at').limit(limit);
  return (isUnfinished ? children.where('finished_at', 'is', null) : children).execute();
}

/** Holds until the transaction ends, so that two submissions of one id make one run. Gives the ids that are taken, and Postgres's time. */
export async function lockRunIds(db: Db, ids: readonly string[]): Promise<{ now: Date; known: Set<string> }> {
  const locked = await sql<{ now: Date }>`
    select now(), pg_advisory_xact_lock(hashtext('stepwell.runs'), bucket)
    from (select distinct hashtext(unnest(${ids}::text[])) & 255 as bucket order by bucket) as sorted`.execute(db);
  const known = await sql<{ id: string }>`select id from stepwell.runs where id = any(${ids}::text[])`.execute(db);
  return { now: locked.rows[0]?.now ?? new Date(), known: new Set(known.rows.map(({ id }) => id)) };
}

/** Fails every unfinished run of a family without reading its state, and gives their ids. Call it inside a transaction. */
export async function abandonFamily(db: Db, root: string, error: Json): Promise<string[]> {
  await sql`select from stepwell.runs where key = ${root} for no key update`.execute(db);
  const { rows } = await sql<{ id: string }>`
    with tasks as (delete from stepwell.tasks where root = ${root}), slots as (delete from stepwell.slots where root = ${root}),
      locks as (delete from stepwell.locks where root = ${root})
    update stepwell.runs set status = 'failed', error = ${error}, progress = null, finished_at = now()
    where root = ${root} and finished_at is null returning id`.execute(db);
  return rows.map(({ id }) => id);
}
