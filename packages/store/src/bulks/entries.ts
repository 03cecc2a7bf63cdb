import { sql } from 'kysely';
import { matchesOf, type RunFilter } from '../runs/filter.ts';
import { SHOWN_STATUS } from '../runs/runs.ts';
import { allOf, anyOf } from '../sql/conditions.ts';
import { given } from '../sql/rows.ts';
import { integer, timestamp } from '../tables/columns.ts';
import type { BulkEntry, Db, RunStatus } from '../tables/index.ts';

type Outcome = NonNullable<BulkEntry['outcome']>;

/** Fixes the runs that a bulk action is for, oldest family first, but no more than `most`. Gives how many there are. */
export async function enterRuns(db: Db, bulk: string, filter: RunFilter, most: number): Promise<number> {
  const { rows } = await sql<{ total: number }>`
    with chosen as (select key, id, root, depth, workflow from ${matchesOf(filter)} limit ${most}), entered as (
      insert into stepwell.bulk_entries (bulk, position, run, run_id, root)
      select ${bulk}, row_number() over (order by root, depth, key), key, id, root from chosen
    )
    update stepwell.bulks set total = (select count(*) from chosen), workflows = array(select distinct workflow from chosen order by 1)
    where id = ${bulk} returning total`.execute(db);
  return rows[0]?.total ?? 0;
}

export interface Tick {
  readonly tick: Date;
  readonly schedule: number;
}

export async function enterTicks(db: Db, bulk: string, workflow: string, ticks: readonly Tick[]): Promise<void> {
  const entries = ticks.map((tick, at) => ({ ...tick, position: at + 1 }));
  await sql`
    with entered as (
      insert into stepwell.bulk_entries (bulk, position, tick, schedule)
      select ${bulk}, * from ${given({ position: integer, tick: timestamp, schedule: integer }, entries)}
    )
    update stepwell.bulks set total = ${ticks.length}, workflows = array[${workflow}] where id = ${bulk}`.execute(db);
}

const ENTRIES_AT_ONCE = 200;

/** The first entries without an outcome, in groups: a tick, or all the runs of one family. */
export async function listNextGroups(db: Db, bulk: string, count: number): Promise<BulkEntry[][]> {
  const open = db.selectFrom('stepwell.bulk_entries').selectAll().where('bulk', '=', bulk).where('outcome', 'is', null);
  const groups: BulkEntry[][] = [];
  for (let after = 0; ; ) {
    const entries = await open.where('position', '>', after).orderBy('position').limit(ENTRIES_AT_ONCE).execute();
    for (const entry of entries) {
      const last = groups.at(-1);
      if (last && entry.root !== null && last[0]?.root === entry.root) last.push(entry);
      else if (groups.length === count) return groups;
      else groups.push([entry]);
      after = entry.position;
    }
    if (entries.length < ENTRIES_AT_ONCE) return groups;
  }
}

export type Settlement = { readonly outcome: Outcome; readonly message?: string } & Partial<
  Pick<BulkEntry, 'run' | 'run_id' | 'root' | 'is_under_way'>
>;

/** An entry keeps its first outcome. False where all of them had one. */
export async function settleEntries(
  db: Db,
  entries: readonly BulkEntry[],
  { message, ...rest }: Settlement,
): Promise<boolean> {
  const settled = db
    .updateTable('stepwell.bulk_entries')
    .set({ ...rest, message: message === undefined ? null : JSON.stringify(message) })
    .where('bulk', '=', entries[0]?.bulk ?? '')
    .where('position', '=', anyOf(entries.map(({ position }) => position)));
  return (await settled.where('outcome', 'is', null).executeTakeFirst()).numUpdatedRows > 0n;
}

const FAMILY = sql`array(select key from stepwell.runs where root = entry.root and parent is not null and finished_at is null) || entry.root`;

/** A family that only sleeps or waits for someone may do so for days, and puts no load on anything. */
const IS_AT_WORK = {
  busy: sql`exists (
    select from stepwell.tasks where run = any(${FAMILY}) and kind not in ('sleep', 'timer', 'signal', 'approval', 'pause', 'child')
  )`,
  unfinished: sql`exists (select from stepwell.runs where key = entry.root and finished_at is null)`,
};

/** Forgets the families that are no longer at work, and gives how many still are. */
export async function countUnderWay(db: Db, bulk: string, meaning: keyof typeof IS_AT_WORK): Promise<number> {
  const { rows } = await sql<{ count: number }>`
    with families as materialized (
      select root, ${IS_AT_WORK[meaning]} as is_at_work
      from (select distinct root from stepwell.bulk_entries where bulk = ${bulk} and is_under_way) as entry
    ), forgotten as (
      update stepwell.bulk_entries set is_under_way = false
      where bulk = ${bulk} and is_under_way and root in (select root from families where not is_at_work)
    )
    select count(*) from families where is_at_work`.execute(db);
  return rows[0]?.count ?? 0;
}

/** For each family that is under way, the id of its highest unfinished run. */
export async function listUnderWay(db: Db, bulk: string, limit: number): Promise<string[]> {
  const { rows } = await sql<{ id: string }>`
    select top.id from (select distinct root from stepwell.bulk_entries where bulk = ${bulk} and is_under_way) as entry, lateral (
      select id from stepwell.runs where key = any(${FAMILY}) and finished_at is null order by depth limit 1
    ) as top order by root limit ${limit}`.execute(db);
  return rows.map(({ id }) => id);
}

/** `status` is that of the entry's run now, and is null where it has none. */
export type ReportedEntry = BulkEntry & { status: RunStatus | null };

const REPORTED = sql`stepwell.bulk_entries left join lateral (
  select ${SHOWN_STATUS} as status from stepwell.runs as run where key = bulk_entries.run
) as now on true`;

export async function totalEntries(
  db: Db,
  bulk: string,
): Promise<(Pick<ReportedEntry, 'outcome' | 'status'> & { count: number })[]> {
  const { rows } = await sql<Pick<ReportedEntry, 'outcome' | 'status'> & { count: number }>`
    select outcome, status, count(*) from ${REPORTED} where bulk = ${bulk} and outcome is not null group by 1, 2`.execute(
    db,
  );
  return rows;
}

export async function listEntries(
  db: Db,
  bulk: string,
  { outcome, status }: { outcome?: Outcome | 'pending'; status?: RunStatus },
  after: number,
  limit: number,
): Promise<ReportedEntry[]> {
  const condition = allOf([
    outcome && sql`coalesce(outcome, 'pending') = ${outcome}`,
    status && sql`status = ${status}`,
  ]);
  const { rows } = await sql<ReportedEntry>`
    select * from ${REPORTED} where bulk = ${bulk} and position > ${after} and ${condition} order by position limit ${limit}`.execute(
    db,
  );
  return rows;
}
