import { fields, ITEM_STATES, type ItemView } from '@stepwell/contract';
import { parseExact } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import { check } from '../input.ts';
import { onePage, page } from '../pages.ts';
import { nameOf } from './item-names.ts';
import type { ItemSource } from './item-source.ts';

export function toItemView(item: store.ItemSummary): ItemView {
  const { id, key, path: fanOut, within, stage, state, attempts, is_given_up: isGivenUp, cause } = item;
  return {
    ...{ id, key, name: nameOf(item), fanOut, within, stage, state, attempts, isGivenUp },
    ...{ error: parseExact<ItemView['error']>(item.error ?? 'null'), cause, updatedAt: item.updated_at.toISOString() },
  };
}

/** The items of a run's fan-outs. */
export function itemsOfRun(db: store.Db, run: store.RunSummary, filter: store.ItemFilter = {}): ItemSource<ItemView> {
  return {
    async read({ state: wanted, cursor, limit }) {
      const state = ITEM_STATES.find((known) => known === wanted);
      if (wanted !== state) return onePage([]);
      const after = check('cursor', fields.serial.optional(), cursor) ?? -1;
      const items = await store.listItems(db, run.key, { ...filter, state }, after, limit + 1);
      return page(items.map(toItemView), limit, ({ id }) => id);
    },
    summarise: ({ id, name, stage, state, attempts, error, updatedAt }) => ({
      ...{ id: String(id), key: name, stage, state, attempts, error: error?.message ?? null, run: run.id, updatedAt },
    }),
  };
}
