import { type RawBuilder, sql } from 'kysely';
import { given, insertRows } from '../sql/rows.ts';
import { boolean, pick, type Row } from '../tables/columns.ts';
import { type Db, type ItemRow, type Json, TABLES } from '../tables/index.ts';

export const NEW_ITEM = pick(
  TABLES.items,
  'run',
  'id',
  'fork',
  'parent',
  'is_item',
  'path',
  'within',
  'key',
  'digest',
  'stage',
  'state',
  'trail',
);
export type NewItem = Row<typeof NEW_ITEM>;

/** An undefined stage, trail or count of attempts is left as it is. An error is kept only while its item runs at the same stage. */
export interface ItemUpdate extends Pick<ItemRow, 'run' | 'id' | 'state'> {
  stage?: string;
  trail?: string;
  attempts?: number;
  cause?: string;
  is_given_up?: boolean;
  error?: Json;
  sets_parked?: boolean;
  parked?: Json | null;
  result?: Json;
}

export const ITEM_UPDATE = {
  ...pick(
    TABLES.items,
    'run',
    'id',
    'state',
    'stage',
    'trail',
    'attempts',
    'cause',
    'is_given_up',
    'error',
    'parked',
    'result',
  ),
  sets_parked: boolean,
};

export function itemUpdates(source: RawBuilder<unknown>): RawBuilder<unknown> {
  return sql`
    update stepwell.items as item set
      state = given.state, stage = coalesce(given.stage, item.stage), trail = coalesce(given.trail, item.trail),
      attempts = coalesce(given.attempts, item.attempts), cause = given.cause, updated_at = now(),
      is_given_up = given.is_given_up is true,
      error = coalesce(given.error, case when given.state = 'running' and given.stage is null then item.error end),
      parked = case when given.sets_parked then given.parked else item.parked end, result = given.result
    from ${source} where (item.run, item.id) = (given.run, given.id)`;
}

export async function insertItems(db: Db, rows: readonly NewItem[]): Promise<void> {
  if (rows.length > 0) await insertRows('items', NEW_ITEM, rows).execute(db);
}

/** An onward pass may put an item at another place in its list. */
export async function placeItems(db: Db, rows: readonly NewItem[]): Promise<void> {
  if (rows.length === 0) return;
  await sql`${insertRows('items', NEW_ITEM, rows)} on conflict (run, id)
    do update set within = excluded.within, key = excluded.key, digest = excluded.digest`.execute(db);
}

export async function updateItems(db: Db, rows: readonly ItemUpdate[]): Promise<void> {
  if (rows.length > 0) await itemUpdates(given(ITEM_UPDATE, rows)).execute(db);
}

export type ItemMove = Pick<ItemRow, 'run' | 'fork' | 'state'> & { from: number; to?: number; was: ItemRow['state'] };

/** Changes the state of a fork's items from the id `from` on, and below `to`. An item that was given up never becomes pending again. */
export async function moveItems(
  db: Db,
  { run, fork, from, to = Number.MAX_SAFE_INTEGER, was, state }: ItemMove,
): Promise<void> {
  const moved = db.updateTable('stepwell.items').set({ state, cause: null, updated_at: sql`now()` });
  const chosen = moved
    .where((is) => is.and({ run, fork, state: was }))
    .where('id', '>=', from)
    .where('id', '<', to);
  await (state === 'pending' ? chosen.where('is_given_up', '=', false) : chosen).execute();
}
