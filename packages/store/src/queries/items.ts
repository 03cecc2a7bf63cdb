import { type SelectQueryBuilder, sql } from 'kysely';
import type { Db, HistoryRow, ItemRow, ItemState, ItemTotal, Json, Tables } from '../tables/index.ts';
import { matching } from './conditions.ts';

export type ItemSummary = Omit<ItemRow, 'parked' | 'trail'> & { is_parked: boolean };

export interface ItemFilter {
  readonly state?: ItemState;
  readonly stage?: string;
  readonly cause?: string;
  readonly keys?: readonly string[];
  readonly ids?: readonly number[];
}

type ItemQuery = SelectQueryBuilder<Tables, 'stepwell.items', ItemSummary>;

function selectItems(db: Db, { state, stage, cause, keys, ids }: ItemFilter): ItemQuery {
  let query = db
    .selectFrom('stepwell.items')
    .select(['run', 'id', 'fork', 'parent', 'is_item', 'path', 'within', 'key', 'state', 'stage', 'attempts', 'cause'])
    .select(['error', 'updated_at', sql<boolean>`parked is not null`.as('is_parked')]);
  if (state !== undefined) query = query.where('state', '=', state);
  if (stage !== undefined) query = query.where('stage', '=', stage);
  if (cause !== undefined) query = query.where('cause', '=', cause);
  if (keys !== undefined) query = query.where(sql<boolean>`key = any(${keys}::text[])`);
  if (ids !== undefined) query = query.where(sql<boolean>`id = any(${ids}::bigint[])`);
  return query;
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

/** The branches of a run, items or not, that a replay could choose from. */
export async function listParked(db: Db, run: string, filter: ItemFilter): Promise<ItemSummary[]> {
  const query = selectItems(db, filter).where('run', '=', run).where('state', 'in', ['dead', 'cancelled']);
  return query.where('parked', 'is not', null).orderBy('id').execute();
}

export async function readParked(db: Db, run: string, ids: readonly number[]): Promise<Map<number, Json>> {
  const { rows } = await sql<{ id: number; parked: Json }>`
    select id, parked from stepwell.items where run = ${run} and id = any(${ids}::bigint[])`.execute(db);
  return new Map(rows.map(({ id, parked }) => [id, parked]));
}

export type FoundItem = ItemSummary & { run_id: string; workflow: string };

/** The items with one key, in all runs, latest run first. */
export async function findItems(
  db: Db,
  key: string,
  workflow: string | undefined,
  after: { run: string; id: number } | undefined,
  limit: number,
): Promise<FoundItem[]> {
  const { rows } = await sql<FoundItem>`
    select item.*, owner.id as run_id, owner.workflow
    from (${selectItems(db, {}).where('key', '=', key).where('is_item', '=', true)}) as item
    join stepwell.runs as owner on owner.key = item.run
    where ${matching({ workflow })}
      and ${after ? sql`(item.run, item.id) < ((select key from stepwell.runs where id = ${after.run}), ${after.id})` : sql`true`}
    order by item.run desc, item.id desc limit ${limit}`.execute(db);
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
