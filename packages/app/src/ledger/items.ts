import { fields, ITEM_STATES, type ItemView } from '@stepwell/contract';
import { parseExact } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import { check } from '../input.ts';
import { onePage, page } from '../pages.ts';
import { nameOf } from './item-names.ts';
import type { ItemSource } from './item-source.ts';
import { readWaits } from './waits.ts';

export function toItemView(item: store.ItemSummary): ItemView {
  const { id, key, path: fanOut, within, stage, state, attempts, is_given_up: isGivenUp, cause } = item;
  return {
    ...{ id, key, name: nameOf(item), fanOut, within, stage, state, attempts, isGivenUp },
    ...{ error: parseExact<ItemView['error']>(item.error ?? 'null'), cause, updatedAt: item.updated_at.toISOString() },
  };
}

/** An item that waits for both an approval and a signal is said to wait for the approval. */
async function withWaits(db: store.Db, run: string, items: readonly store.ItemSummary[]): Promise<ItemView[]> {
  const waits = new Map<number | undefined, ItemView['waitsFor']>();
  for (const { item, kind } of await readWaits(db, run, items))
    if (waits.get(item) !== 'approval') waits.set(item, kind);
  return items.map((item) => ({ ...toItemView(item), waitsFor: waits.get(item.id) }));
}

/** The items of a run's fan-outs. */
export function itemsOfRun(db: store.Db, run: store.RunSummary, filter: store.ItemFilter = {}): ItemSource<ItemView> {
  return {
    async read({ state: wanted, cursor, limit }) {
      const state = ITEM_STATES.find((known) => known === wanted);
      if (wanted !== state) return onePage([]);
      const after = check('cursor', fields.serial.optional(), cursor) ?? -1;
      const items = await store.listItems(db, run.key, { ...filter, state }, after, limit + 1);
      return page(await withWaits(db, run.key, items), limit, ({ id }) => id);
    },
    summarise: ({ id, name, stage, state, attempts, error, updatedAt }) => ({
      ...{ id: String(id), key: name, stage, state, attempts, error: error?.message ?? null, run: run.id, updatedAt },
    }),
  };
}
