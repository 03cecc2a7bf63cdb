import { isDeepStrictEqual } from 'node:util';
import type { LayerView, ViewRow } from '@stepwell/contract';
import type { Engine } from '@stepwell/engine';
import { isLongNumber, parseExact } from '@stepwell/sdk/json';
import type { ItemQuery } from '../ledger/item-source.ts';
import type { Page } from '../pages.ts';
import { itemsOfQueue, type QueueItem } from './items.ts';

/** A filter looks at so many items for one page, which may then be empty and still have a next. */
const SCANNED = { page: 500, pages: 10 };

function valueAt(item: unknown, path: string): unknown {
  return path
    .split(/[.[\]]+/)
    .filter(Boolean)
    .reduce((value, key) => (Object.hasOwn(Object(value), key) ? Reflect.get(Object(value), key) : null), item);
}

/** A filter holds a long number as text. */
const withDigits = (value: unknown): unknown => (isLongNumber(value) ? String(value) : value);

function toRows({ filter = '', columns }: LayerView, items: readonly QueueItem[]): ViewRow[] {
  return items.flatMap(({ data: { text: dataJson }, ...rest }) => {
    const item = { ...rest, groupKey: rest.group, data: parseExact<unknown>(dataJson) };
    const isShown =
      typeof filter === 'string'
        ? dataJson.includes(JSON.stringify(filter).slice(1, -1))
        : Object.entries(filter).every(([path, wanted]) => isDeepStrictEqual(withDigits(valueAt(item, path)), wanted));
    return isShown ? [{ id: item.id, cells: columns.map(({ path }) => valueAt(item, path)) }] : [];
  });
}

export async function readViewRows(
  engine: Engine,
  view: LayerView,
  { state, cursor, limit }: ItemQuery,
): Promise<Page<ViewRow>> {
  const items = itemsOfQueue(engine, view.queue);
  for (let next = cursor ?? null, scanned = 1; ; scanned += 1) {
    const page = await items.read({ state, cursor: next ?? undefined, limit: view.filter ? SCANNED.page : limit });
    const data = toRows(view, page.data);
    next = page.next;
    if (data.length > 0 || next === null || scanned === SCANNED.pages) return { data, next };
  }
}
