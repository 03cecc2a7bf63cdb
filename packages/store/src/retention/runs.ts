import { type RawBuilder, sql } from 'kysely';
import { anyOf } from '../sql/conditions.ts';
import type { Db, RunRow } from '../tables/index.ts';
import { deleteSome, ofWorkflow, type PruneScope } from './scope.ts';
import { OF_A_RUN } from './tables.ts';

const RUNS_AT_ONCE = 200;
const ROWS_AT_ONCE = 5000;

function isNeeded({ before }: PruneScope, name: string): RawBuilder<boolean> {
  const run = sql.raw(name);
  return sql`(
    ${run}.finished_at is null or ${run}.finished_at >= ${before}
    or (select true from stepwell.queue_items where queue_items.run = ${run}.key limit 1) is not null
    or (select true from stepwell.revisions where revisions.run = ${run}.id limit 1) is not null
    or (select due_at is not null from stepwell.run_lines where run_lines.run = ${run}.key) is true
    or (select last_run = ${run}.key from stepwell.rate_limits where rate_limits.workflow = ${run}.workflow) is true
  )`;
}

/** Holds for the row `head` where it is the root of a family that may go. A family goes whole or stays whole. */
export function isPrunable(scope: PruneScope): RawBuilder<boolean> {
  return sql`
    head.parent is null and ${ofWorkflow(scope, 'head')} and not ${isNeeded(scope, 'head')} and (
      select true from stepwell.runs as child
      where child.root = head.key and child.parent is not null and ${isNeeded(scope, 'child')} limit 1
    ) is null`;
}

/** Pages of the roots that are old enough to look at, oldest first. */
export async function* listOldRoots(db: Db, scope: PruneScope): AsyncGenerator<string[]> {
  // The time stays text, which keeps its microseconds.
  for (let last: { at: string; key: string } | undefined; ; ) {
    const isLater = last
      ? sql`created_at >= ${last.at}::timestamptz and (created_at, key) > (${last.at}::timestamptz, ${last.key}::uuid)`
      : sql`true`;
    const { rows } = await sql<{ at: string; key: string }>`
      select created_at::text as at, key from stepwell.runs
      where parent is null and created_at < ${scope.before} and ${ofWorkflow(scope, 'runs')} and ${isLater}
      order by created_at, key limit ${RUNS_AT_ONCE}`.execute(db);
    if (rows.length === 0) return;
    yield rows.map(({ key }) => key);
    last = rows.at(-1);
  }
}

export async function choosePrunable(db: Db, scope: PruneScope, roots: readonly string[]): Promise<string[]> {
  const heads = db.selectFrom('stepwell.runs as head').select('key').where('key', '=', anyOf(roots));
  return (await heads.where(isPrunable(scope)).execute()).map(({ key }) => key);
}

export interface RunCounts {
  runs: number;
  history: number;
  logs: number;
  items: number;
}

export async function countFamilies(db: Db, roots: readonly string[]): Promise<RunCounts> {
  const count = (table: string): RawBuilder<number> => sql`
    coalesce(sum((select count(*) from ${sql.id('stepwell', table)} where run = members.key)), 0)::bigint as ${sql.id(table)}`;
  const { rows } = await sql<RunCounts>`
    select count(*) as runs, ${count('history')}, ${count('logs')}, ${count('items')} from (
      select unnest(${roots}::uuid[]) as key
      union all select key from stepwell.runs where root = any(${roots}::uuid[]) and parent is not null
    ) as members`.execute(db);
  return rows[0] as RunCounts;
}

async function deleteRuns(db: Db, keys: RawBuilder<unknown>): Promise<number> {
  const { numAffectedRows } = await sql`
    with gone as (delete from stepwell.runs where key = any(${keys}) returning key)
    insert into stepwell.pruned_runs select key from gone`.execute(db);
  return Number(numAffectedRows);
}

/**
 * Deletes those of the roots that may go, and leaves the rest of their families to `sweepPruned`. It judges them under
 * the lock that a replay takes, so either the replay comes first and the family stays, or it finds no run.
 */
export function pruneRoots(db: Db, scope: PruneScope, roots: readonly string[]): Promise<number> {
  return db.transaction().execute(async (transaction) => {
    const chosen = transaction.selectFrom('stepwell.runs').select('key').where('key', '=', anyOf(roots));
    const keys = (await chosen.forUpdate().skipLocked().execute()).map(({ key }) => key);
    return deleteRuns(transaction, sql`${await choosePrunable(transaction, scope, keys)}::uuid[]`);
  });
}

/** Deletes what deleted runs have left, in short transactions, and tells of each. What is cut off, the next call finishes. */
export async function* sweepPruned(db: Db): AsyncGenerator<Record<string, number>> {
  for (;;) {
    const rows = await db.selectFrom('stepwell.pruned_runs').select('key').limit(RUNS_AT_ONCE).execute();
    if (rows.length === 0) return;
    const keys = sql`${rows.map(({ key }) => key)}::uuid[]`;
    const children = sql`array(
      select key from stepwell.runs where root = any(${keys}) and parent is not null limit ${ROWS_AT_ONCE} for update skip locked
    )`;
    // The order forces an index scan. If a few huge runs fill the table, Postgres would otherwise expect an early match and scan it.
    const theirs = sql`run = any(${keys}) order by run`;
    const hasRows = async (from: RawBuilder<unknown>): Promise<boolean> =>
      (await sql`select from ${from} limit 1`.execute(db)).rows.length > 0;

    // Asking again, not counting, says when a table is done: rows that another sweep holds may yet be rolled back.
    while (await hasRows(sql`stepwell.runs where root = any(${keys}) and parent is not null`))
      yield { runs: await deleteRuns(db, children) };
    for (const table of OF_A_RUN) {
      while (await hasRows(sql`${sql.id('stepwell', table)} where ${theirs}`))
        yield { [table]: await deleteSome(db, table, theirs, ROWS_AT_ONCE) };
    }
    await deleteSome(db, 'pruned_runs', sql`key = any(${keys})`, RUNS_AT_ONCE);
  }
}

export type RunName = Pick<RunRow, 'key' | 'root' | 'workflow' | 'id'>;

/** Pages of all runs. */
export async function* listRunNames(db: Db): AsyncGenerator<RunName[]> {
  const all = db
    .selectFrom('stepwell.runs')
    .select(['key', 'root', 'workflow', 'id'])
    .orderBy('key')
    .limit(ROWS_AT_ONCE);
  for (let page = await all.execute(); page.length > 0; ) {
    yield page;
    page = await all.where('key', '>', (page.at(-1) as RunName).key).execute();
  }
}
