// The branches that failed or were cancelled, as a replay chooses among them.

import { sql } from 'kysely';
import { IS_PARKED, type ItemFilter, itemCondition } from '../ledger/items.ts';
import { anyOf } from '../sql/conditions.ts';
import { given, updateFrom } from '../sql/rows.ts';
import { json, pick } from '../tables/columns.ts';
import { type Db, type ItemRow, type Json, TABLES } from '../tables/index.ts';

export type ParkedRow = Pick<ItemRow, 'id' | 'fork' | 'parent' | 'path' | 'state' | 'is_given_up'> & { parked: Json };

function selectParked(db: Db, run: string) {
  const parked = db.selectFrom('stepwell.items').where('run', '=', run).where(IS_PARKED).orderBy('id');
  return parked
    .select(['id', 'fork', 'parent', 'path', 'state', 'is_given_up', 'parked'])
    .$narrowType<{ parked: Json }>();
}

/** All but those that were given up. */
export function listParked(db: Db, run: string): Promise<ParkedRow[]> {
  return selectParked(db, run).where('is_given_up', '=', false).execute();
}

export function readParked(db: Db, run: string, ids: readonly number[]): Promise<ParkedRow[]> {
  return selectParked(db, run).where('id', '=', anyOf(ids)).execute();
}

export function listCancelledIn(db: Db, run: string, forks: readonly number[]): Promise<ParkedRow[]> {
  return selectParked(db, run).where('state', '=', 'cancelled').where('fork', '=', anyOf(forks)).execute();
}

/** The parked branches whose stored JSON contains one of `texts`, or all of them if that is undefined. */
export function listParkedWith(db: Db, run: string, texts: readonly string[] | undefined): Promise<ParkedRow[]> {
  const holds = sql<boolean>`exists (select from unnest(${texts}::text[]) as text where strpos(parked::text, text) > 0)`;
  return (texts ? selectParked(db, run).where(holds) : selectParked(db, run)).execute();
}

/** The ids of the parked branches, at any depth, inside these ones. */
export async function listInside(
  db: Db,
  run: string,
  ids: readonly number[],
  paths: readonly string[],
): Promise<number[]> {
  const { rows } = await sql<{ id: number }>`
    with recursive above (id, parent) as (
      select id, parent from stepwell.items where run = ${run} and ${IS_PARKED} and path = any(${paths}::text[])
      union all
      select above.id, (select parent from stepwell.items where (run, id) = (${run}, above.parent)) from above
      where above.parent is not null
    )
    select distinct id from above where parent = any(${ids}::bigint[])`.execute(db);
  return rows.map(({ id }) => id);
}

/** The ids of the parked items that match. Those that were given up match only by name. */
export async function listParkedIds(db: Db, run: string, filter: ItemFilter): Promise<number[]> {
  const items = db.selectFrom('stepwell.items').select('id').where('run', '=', run).where('is_item', '=', true);
  const parked = items.where(IS_PARKED).where(itemCondition(filter));
  return (await (filter.ids ? parked : parked.where('is_given_up', '=', false)).execute()).map(({ id }) => id);
}

export async function listGivenUp(db: Db, run: string): Promise<number[]> {
  const items = db.selectFrom('stepwell.items').select('id').where('run', '=', run).where('is_given_up', '=', true);
  return (await items.where('state', 'in', ['dead', 'cancelled']).execute()).map(({ id }) => id);
}

/** The fan-outs with dead items that nobody has given up, by themselves or with an item around them. */
export async function listFanOutsWithDead(db: Db, run: string): Promise<string[]> {
  const { rows } = await sql<{ path: string }>`
    with recursive dropped as (
      select id from stepwell.items where run = ${run} and state in ('dead', 'cancelled') and is_given_up
      union select items.id from dropped join stepwell.items on (items.run, items.parent) = (${run}, dropped.id)
    ), dead as (
      select id from stepwell.items where run = ${run} and state = 'dead' and is_item and cause is not null
      except select id from dropped
    )
    select distinct path from dead join stepwell.items using (id) where run = ${run} order by path`.execute(db);
  return rows.map(({ path }) => path);
}

export interface LeftInFork {
  fork: number;
  path: string;
  is_item: boolean;
  dead: number;
  given_up: number;
  unstarted: number;
  /** Of the first dead one that is not given up. */
  first_key: string | null;
  first_error: Json | null;
}

/** What these forks hold beside the chosen branches. */
export async function countLeft(
  db: Db,
  run: string,
  forks: readonly number[],
  chosen: readonly number[],
): Promise<LeftInFork[]> {
  const { rows } = await sql<LeftInFork>`
    select counts.*, first.key as first_key, first.error as first_error from (
      select fork, path, is_item,
        count(*) filter (where state = 'dead' and not is_given_up) as dead,
        count(*) filter (where state = 'dead' and is_given_up) as given_up,
        count(*) filter (where state = 'cancelled' and parked is null and not is_given_up) as unstarted,
        min(id) filter (where state = 'dead' and not is_given_up) as first_id
      from stepwell.items
      where run = ${run} and state in ('dead', 'cancelled') and fork in (select unnest(${forks}::bigint[]))
        and not exists (select from unnest(${chosen}::bigint[]) as chosen where chosen = id)
      group by fork, path, is_item
    ) as counts left join stepwell.items as first on (first.run, first.id) = (${run}, first_id)`.execute(db);
  return rows;
}

export type Reparking = Pick<ParkedRow, 'id' | 'parked'> & { run: string };

export async function repark(db: Db, rows: readonly Reparking[]): Promise<void> {
  if (rows.length === 0) return;
  const [key, parked] = [pick(TABLES.items, 'run', 'id'), { parked: json }];
  await updateFrom('items', key, parked, given({ ...key, ...parked }, rows)).execute(db);
}
