import { type RawBuilder, type SelectQueryBuilder, sql } from 'kysely';
import { allOf, matching, withinPattern } from '../sql/conditions.ts';
import type { Db, HistoryRow, ItemRow, ItemState, ItemTotal, Tables } from '../tables/index.ts';

export type ItemSummary = Omit<ItemRow, 'parked' | 'result' | 'trail' | 'digest'> & { is_parked: boolean };

export interface ItemFilter {
  readonly state?: ItemState;
  readonly stage?: string;
  readonly cause?: string;
  /** The path of its `parallel` step. */
  readonly fanOut?: string;
  readonly isGivenUp?: boolean;
  readonly keys?: readonly string[];
  readonly ids?: readonly number[];
  /** Its key, or its whole path. */
  readonly named?: string;
  /** A part of its path, in any case. */
  readonly search?: string;
}

const PATH = sql`concat(within || '/', key)`;

/** The keys that an item with this path can have. A key may hold slashes itself, so it can be any end of the path. */
const endsOf = (path: string): string[] => path.split('/').map((_, at, parts) => parts.slice(at).join('/'));

const hasKeyOrPath = (name: string): RawBuilder<boolean> => sql`${name} in (key, ${PATH})`;

export function itemCondition(filter: ItemFilter): RawBuilder<boolean> {
  const { state, stage, cause, fanOut, isGivenUp, keys, ids, named, search } = filter;
  return allOf([
    matching({ state, stage, cause, path: fanOut, is_given_up: isGivenUp }),
    keys && sql`key = any(${keys}::text[])`,
    ids && sql`id = any(${ids}::bigint[])`,
    named !== undefined && sql`key = any(${endsOf(named)}::text[]) and ${hasKeyOrPath(named)}`,
    search !== undefined && sql`strpos(lower(${PATH}), lower(${search})) > 0`,
  ]);
}

type ItemQuery = SelectQueryBuilder<Tables, 'stepwell.items', ItemSummary>;

function selectItems(db: Db, filter: ItemFilter): ItemQuery {
  return db
    .selectFrom('stepwell.items')
    .select(['run', 'id', 'fork', 'parent', 'is_item', 'path', 'within', 'key', 'state', 'stage', 'attempts', 'cause'])
    .select(['error', 'updated_at', 'is_given_up', sql<boolean>`parked is not null`.as('is_parked')])
    .where(itemCondition(filter));
}

/** A page of a run's items, in the order in which they were listed. */
export async function listItems(
  db: Db,
  run: string,
  filter: ItemFilter,
  after: number,
  limit: number,
): Promise<ItemSummary[]> {
  const query = selectItems(db, filter).where('run', '=', run).where('is_item', '=', true).where('id', '>', after);
  return query.orderBy('id').limit(limit).execute();
}

export const IS_PARKED = sql<boolean>`state in ('dead', 'cancelled') and parked is not null`;

/** Which items a name is looked for among. */
export type Among = 'parked' | 'unfinished' | 'all';

const AMONG: Record<Among, RawBuilder<boolean>> = {
  parked: IS_PARKED,
  unfinished: sql`state <> 'completed' and (state <> 'cancelled' or parked is not null)`,
  all: sql`true`,
};

/** The item with this id, and up to `limit` each of those with this whole path and of those with this key. */
export async function listNamedItems(
  db: Db,
  run: string,
  { name, id }: { name?: string; id?: number },
  filter: ItemFilter,
  among: Among,
  limit: number,
): Promise<ItemSummary[]> {
  const items = selectItems(db, filter).where('run', '=', run).where('is_item', '=', true).where(AMONG[among]);
  const first = (condition: RawBuilder<boolean>) => items.where(condition).orderBy('id').limit(limit).execute();
  const byId = id === undefined ? [] : await first(sql`id = ${id}`);
  if (name === undefined) return byId;
  const byPath = await first(sql`key = any(${endsOf(name)}::text[]) and ${PATH} = ${name}`);
  return [...byId, ...byPath, ...(await first(sql`key = ${name}`))];
}

/** For each of these branches, the nearest item: itself, or the one that it is inside of. */
export async function findItemsAround(db: Db, run: string | undefined, ids: readonly number[]) {
  const { rows } = await sql<{ branch: number; id: number; key: string }>`
    with recursive line as (
      select id as branch, id, key, parent, is_item from stepwell.items where run = ${run} and id = any(${ids}::bigint[])
      union all
      select branch, items.id, items.key, items.parent, items.is_item from line
      join stepwell.items on (items.run, items.id) = (${run}, line.parent) where not line.is_item
    )
    select branch, id, key from line where is_item`.execute(db);
  return new Map(rows.map(({ branch, ...item }) => [branch, item]));
}

export type FoundItem = ItemSummary & { run_id: string; workflow: string };

/** The items with this key or whole path, in all runs, latest run first. It reads the index of keys once for each end of the name. */
export async function findItems(
  db: Db,
  name: string,
  { workflow, within }: { workflow?: string; within?: string },
  after: { run: string; id: number } | undefined,
  limit: number,
): Promise<FoundItem[]> {
  const items = selectItems(db, {}).where('is_item', '=', true).where(hasKeyOrPath(name));
  const { rows } = await sql<FoundItem>`
    select found.* from unnest(${endsOf(name)}::text[]) as ends (sought), lateral (
      select item.*, owner.id as run_id, owner.workflow
      from (${items}) as item join stepwell.runs as owner on owner.key = item.run
      where item.key = sought and ${matching({ workflow })} and ${withinPattern(within)}
        and ${after ? sql`(item.run, item.id) < ((select key from stepwell.runs where id = ${after.run}), ${after.id})` : sql`true`}
      order by item.run desc, item.id desc limit ${limit}
    ) as found order by run desc, id desc limit ${limit}`.execute(db);
  return rows;
}

export async function listItemTotals(db: Db, run: string): Promise<ItemTotal[]> {
  return db.selectFrom('stepwell.item_totals').selectAll().where('run', '=', run).where('count', '>', 0).execute();
}

/** An item's attempts with their inputs and results, oldest first. */
export async function listItemHistory(
  db: Db,
  run: string,
  item: number,
  after: number,
  limit: number,
): Promise<HistoryRow[]> {
  const history = db.selectFrom('stepwell.history').selectAll().where('run', '=', run).where('item_id', '=', item);
  return history.where('entry', '>', after).orderBy('entry').limit(limit).execute();
}
