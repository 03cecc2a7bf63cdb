import { type RawBuilder, sql } from 'kysely';
import { lineageOf } from '../limits/slots.ts';
import { allOf, anyOf, COUNT, withinPattern } from '../sql/conditions.ts';
import { names, Prepared } from '../sql/rows.ts';
import { lookingUpTogether } from '../sql/together.ts';
import { omit, type Row } from '../tables/columns.ts';
import { type Db, type Json, TABLES } from '../tables/index.ts';

const SUMMARISED = omit(TABLES.runs, 'inputs', 'output', 'key_task', 'replayed_at', 'replayed_with');
export type RunSummary = Row<typeof SUMMARISED> & { parent_id: string | null; root_id: string | null };
export type RunValues = { inputs: Json; output: Json | null };
/** A run with its values if they are small. Otherwise both are null. */
export type RunAnswer = RunSummary & { inputs: Json | null; output: Json | null };

/** An ended child counts as queued from when a replay is asked for it, although its parent reopens it a little later. */
const IS_AWAITED = sql`case when run.replayed_with is null then false else exists (
  select from stepwell.runs as top
  where top.key = run.replayed_with and top.finished_at is null and top.replayed_at = run.replayed_at
) end`;

/** The status that the row `run` shows. */
export const SHOWN_STATUS = sql`case when ${IS_AWAITED} then 'queued' else status end`;

const SUMMARY = sql`
  ${names(omit(SUMMARISED, 'status', 'finished_at', 'error'))},
  ${SHOWN_STATUS} as status,
  case when not ${IS_AWAITED} then finished_at end as finished_at, case when not ${IS_AWAITED} then error end as error,
  case when parent is not null then (select id from stepwell.runs where key = run.parent) end as parent_id,
  case when parent is not null then (select id from stepwell.runs where key = run.root) end as root_id`;

/** `offset 0` makes the planner look each run up by its id, whatever other conditions the query has. */
const NAMED = sql`
  unnest((select ${null}::text[])) as wanted, lateral (select * from stepwell.runs where id = wanted offset 0) as run`;

const SUMMARIES = new Prepared<RunSummary>(sql`select ${SUMMARY} from ${NAMED}`);
const ENDED = new Prepared<{ id: string; has_ended: boolean }>(
  sql`select id, finished_at is not null and not ${IS_AWAITED} as has_ended from ${NAMED}`,
);
const HAS_SMALL_VALUES = sql`pg_column_size(inputs) + coalesce(pg_column_size(output), 0) < 2000
  and pg_column_compression(inputs) is null and pg_column_compression(output) is null`;
const SMALL_VALUES = new Prepared<RunValues & { id: string }>(
  sql`select id, inputs, output from ${NAMED} where ${HAS_SMALL_VALUES}`,
);
const ANSWERS = new Prepared<RunAnswer>(sql`
  select ${SUMMARY}, case when ${HAS_SMALL_VALUES} then inputs end as inputs, case when ${HAS_SMALL_VALUES} then output end as output
  from ${NAMED}`);
const findAnswers = lookingUpTogether(
  (db, ids) => ANSWERS.execute(db, [ids]),
  ({ id }) => id,
);
const findEnded = lookingUpTogether(
  (db, ids) => ENDED.execute(db, [ids]),
  ({ id }) => id,
);

export async function findRunAnswer(db: Db, id: string): Promise<RunAnswer | undefined> {
  return (await findAnswers(db, [id]))[0];
}

/** Leaves out the inputs and the output, which can be large. */
export function findRunSummaries(db: Db, ids: readonly string[]): Promise<RunSummary[]> {
  return SUMMARIES.execute(db, [ids]);
}

export async function findRunSummary(db: Db, id: string): Promise<RunSummary | undefined> {
  return (await findRunSummaries(db, [id]))[0];
}

export async function readRunSummaries(db: Db, keys: readonly string[]): Promise<RunSummary[]> {
  return selectRuns(db, sql`key = any(${keys}::uuid[])`, sql`created_at`, keys.length);
}

export async function selectRuns(db: Db, condition: RawBuilder<unknown>, order: RawBuilder<unknown>, limit: number) {
  const query = sql<RunSummary>`select ${SUMMARY} from stepwell.runs as run where ${condition} order by ${order} limit ${limit}`;
  return (await query.execute(db)).rows;
}

/** Says of each of these runs that exists whether it has ended. */
export async function readHaveEnded(db: Db, ids: readonly string[]): Promise<{ id: string; has_ended: boolean }[]> {
  return (await findEnded(db, ids)).filter((run) => run !== undefined);
}

/** Leaves out the runs whose values are large, so that any number can be asked for at once. */
export async function readSmallRunValues(db: Db, ids: readonly string[]): Promise<Map<string, RunValues>> {
  return new Map((await SMALL_VALUES.execute(db, [ids])).map(({ id, ...values }) => [id, values]));
}

const VALUES = new Prepared<RunValues>(sql`select inputs, output from stepwell.runs where id = ${null}`);

export async function readRunValues(db: Db, id: string): Promise<RunValues | undefined> {
  return (await VALUES.execute(db, [id]))[0];
}

/** Oldest first. `after` is the id of one of them. */
export function listChildren(
  db: Db,
  parent: string,
  limit: number,
  { isUnfinished, within, after }: { isUnfinished?: boolean; within?: string; after?: string } = {},
): Promise<RunSummary[]> {
  const conditions = allOf([
    sql`parent = ${parent}`,
    isUnfinished && sql`finished_at is null`,
    withinPattern(within),
    after !== undefined &&
      sql`(created_at, key) > (select created_at, key from stepwell.runs where id = ${after} and parent = ${parent})`,
  ]);
  return selectRuns(db, conditions, sql`created_at, key`, limit);
}

/**
 * Locks these ids until the transaction ends, so that two submissions of one id make one run. Gives the ids that are
 * taken, and Postgres's time.
 */
export async function lockRunIds(db: Db, ids: readonly string[]): Promise<{ now: Date; known: Set<string> }> {
  const locked = await sql<{ now: Date }>`
    select now(), pg_advisory_xact_lock(hashtext('stepwell.runs'), bucket)
    from (select distinct hashtext(unnest(${ids}::text[])) & 255 as bucket order by bucket) as sorted`.execute(db);
  const known = await db.selectFrom('stepwell.runs').select('id').where('id', '=', anyOf(ids)).execute();
  return { now: locked.rows[0]?.now ?? new Date(), known: new Set(known.map(({ id }) => id)) };
}

/** Fails every unfinished run of a family without reading its state, and gives their ids. Call it inside a transaction. */
export async function abandonFamily(db: Db, root: string, error: Json): Promise<string[]> {
  await db.selectFrom('stepwell.runs').select('key').where('key', '=', root).forNoKeyUpdate().execute();
  const { rows } = await sql<{ id: string }>`
    with tasks as (delete from stepwell.tasks where root = ${root}), slots as (delete from stepwell.slots where root = ${root}),
      locks as (delete from stepwell.locks where root = ${root})
    update stepwell.runs set status = 'failed', error = ${error}, progress = null, finished_at = now()
    where root = ${root} and finished_at is null returning id`.execute(db);
  return rows.map(({ id }) => id);
}

/** The runs that one run started, by workflow and status. */
export async function countChildRuns(db: Db, key: string): Promise<{ module: string; state: string; count: number }[]> {
  const children = db.selectFrom('stepwell.runs').where('parent', '=', key).groupBy(['workflow', 'status']);
  return children.select(['workflow as module', 'status as state', COUNT]).execute();
}

/** The workflows of the runs above this one. */
export async function listWorkflowsAbove(db: Db, key: string): Promise<string[]> {
  const { rows } = await sql<{ workflow: string }>`
    select workflow from (select parent as start from stepwell.runs where key = ${key}) as own, stepwell.runs as above
    where above.key = any(${lineageOf('start')}::uuid[])`.execute(db);
  return rows.map(({ workflow }) => workflow);
}

export async function setRunInputs(db: Db, run: string, inputs: Json): Promise<void> {
  await db.updateTable('stepwell.runs').set({ inputs }).where('key', '=', run).execute();
}
