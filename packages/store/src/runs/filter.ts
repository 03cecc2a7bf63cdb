// The one filter that chooses runs, and the pages of those that it chooses.
import { type RawBuilder, sql } from 'kysely';
import { ERROR_CODE } from '../migrations/024-finding.ts';
import { allOf, matching, withinPattern } from '../sql/conditions.ts';
import type { Db, RunStatus } from '../tables/index.ts';
import { type RunSummary, selectRuns } from './runs.ts';

type Attribute = readonly [name: string, value: string];

export interface RunFilter {
  readonly workflow?: string;
  /** The pattern of the only workflows that the caller may reach. */
  readonly within?: string;
  readonly status?: RunStatus;
  readonly attributes?: readonly Attribute[];
  /** Submitted at this time or later, and before that one. */
  readonly since?: Date;
  readonly before?: Date;
  readonly errorCode?: string;
  readonly idPrefix?: string;
  /** Hashes, from `findVersions`. */
  readonly definitions?: readonly string[];
  readonly isLate?: boolean;
  /** The id of a bulk action that has acted on them. */
  readonly bulk?: string;
  /** The id of a kept count that they were in. */
  readonly counted?: string;
  /** Started for a tick in this span. The workflow is repeated here, since the index of ticks begins with it. */
  readonly ticks?: Pick<RunFilter, 'workflow' | 'since' | 'before'>;
  readonly hasItems?: boolean;
  readonly isUnfinished?: boolean;
  readonly hasEnded?: boolean;
  readonly isRoot?: boolean;
}

/** How many matches show how thinly a condition's runs are spread. */
const SAMPLE = 200;

const startingWith = (prefix: string): string => `${prefix.replace(/[\\%_]/g, '\\$&')}%`;

/** The hashes of the definitions that begin so, and are of this build if one is given. */
export async function findVersions(db: Db, prefix: string, build?: string): Promise<string[]> {
  const found = db.selectFrom('stepwell.definitions').select('hash').where('hash', 'like', startingWith(prefix));
  return (await found.where(matching({ build })).execute()).map(({ hash }) => hash);
}

/** The runs of a pool's script are chosen only by their workflow's name. */
const isShown = ({ workflow, isUnfinished, isRoot }: RunFilter): RawBuilder<boolean> =>
  allOf([workflow === undefined && !(isUnfinished && isRoot) && sql`(queue is null or kind <> 'script')`]);

/** Holds for the row `run`. */
function runCondition(filter: RunFilter): RawBuilder<boolean> {
  const { workflow, status, errorCode, idPrefix, definitions, attributes = [], isUnfinished, isRoot } = filter;
  return allOf([
    matching({ 'run.workflow': workflow, 'run.status': status, is_late: filter.isLate }),
    withinPattern(filter.within, 'run.workflow'),
    inTime(filter, 'run.created_at'),
    errorCode !== undefined && sql`error is not null and ${sql.raw(ERROR_CODE)} = ${JSON.stringify(errorCode)}`,
    idPrefix !== undefined && sql`run.id like ${startingWith(idPrefix)}`,
    definitions &&
      (definitions.length === 1 ? sql`definition = ${definitions[0]}` : sql`definition = any(${definitions}::text[])`),
    filter.hasItems && sql`exists (select from stepwell.item_totals where item_totals.run = run.key)`,
    filter.bulk !== undefined &&
      sql`run.key in (select run from stepwell.bulk_entries where bulk = ${filter.bulk} and outcome = 'done')`,
    filter.counted !== undefined &&
      sql`run.key in (select unnest(runs) from stepwell.bulk_counts where id = ${filter.counted})`,
    filter.ticks &&
      sql`run.key = any(array(
        select key from stepwell.runs where ${matching({ workflow: filter.ticks.workflow })} and ${inTime(filter.ticks, 'tick')}
      ))`,
    isUnfinished && sql`run.finished_at is null`,
    filter.hasEnded && sql`run.finished_at is not null`,
    isRoot && sql`parent is null`,
    // Without `coalesce` the planner expects so few matches that it reads all the candidates, and sorts them.
    ...attributes.map(([name, value]) => sql`coalesce(run.attributes ->> ${name}::text = ${value}, false)`),
  ]);
}

function inTime({ since, before }: RunFilter, column: string): RawBuilder<boolean> {
  return allOf([since && sql`${sql.ref(column)} >= ${since}`, before && sql`${sql.ref(column)} < ${before}`]);
}

/** Finds each name with one look into the index. */
const WORKFLOWS_WITH_RUNS = sql`
  with recursive names (name) as (
    select min(workflow) from stepwell.runs
    union all select (select min(workflow) from stepwell.runs where workflow > name) from names where name is not null
  ) select name from names where name is not null`;

export async function listWorkflowsWithRuns(db: Db): Promise<string[]> {
  return (await sql<{ name: string }>`${WORKFLOWS_WITH_RUNS}`.execute(db)).rows.map(({ name }) => name);
}

export async function hasRuns(db: Db, workflow: string): Promise<boolean> {
  return (
    (await db.selectFrom('stepwell.runs').select('key').where('workflow', '=', workflow).limit(1).execute()).length > 0
  );
}

type Place = RawBuilder<{ key: string; created_at: Date }>;

const WORKFLOW = sql`workflow`;

type Lead = readonly [column: RawBuilder<unknown>, value: unknown];

/** The first columns of the index to read a page through, with their values, and the rest of the filter. */
function chooseIndex(
  filter: RunFilter,
  workflow: unknown,
): { leads: Lead[]; rest: RunFilter; partial?: RawBuilder<unknown> } {
  const { status, errorCode, definitions = [] } = filter;
  if (
    (filter.idPrefix ?? filter.isLate ?? filter.bulk ?? filter.counted ?? filter.ticks) !== undefined ||
    filter.isUnfinished
  )
    return { leads: [], rest: filter };
  if (errorCode !== undefined) {
    const leads: Lead[] = [[sql.raw(ERROR_CODE), JSON.stringify(errorCode)]];
    return { leads, rest: { ...filter, errorCode: undefined }, partial: sql`error is not null` };
  }
  const ofWorkflow: Lead[] = workflow === undefined ? [] : [[WORKFLOW, workflow]];
  if (status !== undefined && status !== 'completed') {
    const rest = { ...filter, status: undefined };
    return { leads: [...ofWorkflow, [sql`status`, status]], rest };
  }
  if (definitions.length !== 1) return { leads: ofWorkflow, rest: filter };
  return { leads: [[sql`definition`, definitions[0]]], rest: { ...filter, definitions: undefined } };
}

/**
 * The planner takes matches to be spread evenly over time, and would look for a common but old one among all newer runs.
 * It keeps to the index if the order begins with that index's first column, which `= any` keeps it from dropping.
 */
function newestMatches(filter: RunFilter, workflow: unknown, isAfter: RawBuilder<boolean>, limit: number): Place {
  const { leads, rest, partial } = chooseIndex(filter, workflow);
  const [first, ...more] = leads;
  const condition = allOf([
    first && sql`${first[0]} = any(array[${first[1]}::text])`,
    ...more.map(([column, value]) => sql`${column} = ${value}`),
    workflow !== undefined && first?.[0] !== WORKFLOW && sql`workflow = ${workflow}`,
    partial,
    isShown(filter),
    runCondition({ ...rest, workflow: undefined }),
    isAfter,
  ]);
  const order = sql`${first ? sql`${first[0]} desc,` : sql``} created_at desc, key desc`;
  return sql`select key, created_at from stepwell.runs as run where ${condition} order by ${order} limit ${limit}`;
}

/** Reads the newest matches through the indexes of `runs`. A limited caller's workflows are read one by one, and merged. */
function throughRuns(filter: RunFilter, isAfter: RawBuilder<boolean>, limit: number): Place {
  const { within, workflow, idPrefix, errorCode, definitions, isLate } = filter;
  const listed = filter.bulk ?? filter.counted ?? filter.ticks;
  if (within === undefined || (workflow ?? idPrefix ?? errorCode ?? definitions ?? isLate ?? listed) !== undefined)
    return newestMatches(filter, workflow, isAfter, limit);
  return sql`
    select next.* from (${WORKFLOWS_WITH_RUNS}) as reached,
      lateral (${newestMatches({ ...filter, within: undefined }, sql`reached.name`, isAfter, limit)}) as next
    where ${withinPattern(within, 'reached.name')} order by created_at desc, key desc limit ${limit}`;
}

/** Reads them through the index of one attribute. `offset 0` keeps the planner from starting at the runs. */
function throughAttribute(
  [name, value]: Attribute,
  filter: RunFilter,
  isAfter: RawBuilder<boolean>,
  limit: number,
): Place {
  return sql`
    select key, created_at
    from (select run as key, created_at from stepwell.run_attributes where (name, value) = (${name}, ${value})) as labelled,
      lateral (select from stepwell.runs as run where run.key = labelled.key and ${isShown(filter)} and ${runCondition(filter)} offset 0) as matched
    where ${inTime(filter, 'created_at')} and ${isAfter} order by created_at desc, key desc limit ${limit}`;
}

/**
 * Postgres cannot tell whether an attribute or the rest of the filter is the rarer, so each is sampled. The rarest is the
 * one whose sample reaches furthest back. Undefined stands for the rest of the filter.
 */
async function rarestAttribute(
  db: Db,
  filter: RunFilter,
  isAfter: RawBuilder<boolean>,
): Promise<Attribute | undefined> {
  const { attributes = [], since, before, ...rest } = filter;
  if (attributes.length < 2 && Object.values(rest).every((part) => part === undefined)) return attributes[0];
  if (attributes.length === 0) return undefined;
  const samples = [
    ...attributes.map(
      ([name, value]) => sql`
        select created_at from (select run as key, * from stepwell.run_attributes) as labelled
        where (name, value) = (${name}, ${value}) and ${inTime(filter, 'created_at')} and ${isAfter}
        order by created_at desc limit ${SAMPLE}`,
    ),
    throughRuns({ ...rest, since, before }, isAfter, SAMPLE),
  ].map((sample, at) => sql`select ${sql.lit(at)} as at, count(*), min(created_at) from (${sample}) as sample`);
  const { rows } = await sql<{ at: number }>`${sql.join(samples, sql` union all `)} order by 2, 3, 1 limit 1`.execute(
    db,
  );
  return attributes[rows[0]?.at ?? 0];
}

/** Newest first. `after` is the id of the last run of the page before. */
export async function listRuns(db: Db, filter: RunFilter, limit: number, after?: string): Promise<RunSummary[]> {
  const isAfter = allOf([
    after !== undefined && sql`(created_at, key) < (select created_at, key from stepwell.runs where id = ${after})`,
  ]);
  const attribute = await rarestAttribute(db, filter, isAfter);
  const page = attribute ? throughAttribute(attribute, filter, isAfter, limit) : throughRuns(filter, isAfter, limit);
  return selectRuns(
    db,
    sql`key = any(array(select key from (${page}) as page))`,
    sql`created_at desc, key desc`,
    limit,
  );
}

/** All the matches, in no order. */
export function matchesOf(filter: RunFilter): RawBuilder<unknown> {
  const labelled = (filter.attributes ?? []).map(
    ([name, value]) => sql`key in (select run from stepwell.run_attributes where (name, value) = (${name}, ${value}))`,
  );
  return sql`stepwell.runs as run where ${allOf([isShown(filter), runCondition({ ...filter, attributes: [] }), ...labelled])}`;
}

/** It stops counting at `most`. */
export async function countRuns(db: Db, filter: RunFilter, most: number): Promise<number> {
  const counted = sql<{
    count: number;
  }>`select count(*) from (select from ${matchesOf(filter)} limit ${most}) as some_runs`;
  return (await counted.execute(db)).rows[0]?.count ?? 0;
}
