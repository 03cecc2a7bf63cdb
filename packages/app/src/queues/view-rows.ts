import { isDeepStrictEqual } from 'node:util';
import type { Engine } from '@stepwell/engine';
import type { QueueView } from '@stepwell/language';
import { isLongNumber, parseExact } from '@stepwell/sdk/json';
import type { QueueItemState } from '@stepwell/store';
import { type QueueItemView, readQueuePage } from './items.ts';

/** A filter looks at so many items for one page, which may then be empty and still have a next. */
const SCANNED = { page: 500, pages: 10 };

export interface ViewRow {
  readonly id: string;
  /** One for each column; null where the item has nothing there. */
  readonly cells: readonly unknown[];
}

function valueAt(item: unknown, path: string): unknown {
  return path
    .split(/[.[\]]+/)
    .filter(Boolean)
    .reduce((value, key) => (Object.hasOwn(Object(value), key) ? Reflect.get(Object(value), key) : null), item);
}

/** A filter holds a long number as text. */
const withDigits = (value: unknown): unknown => (isLongNumber(value) ? String(value) : value);

function toRows({ filter = '', columns }: QueueView, items: readonly QueueItemView[]): ViewRow[] {
  return items.flatMap(({ dataJson, ...rest }) => {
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
  view: QueueView,
  { state, cursor, limit }: { state: QueueItemState; cursor?: string; limit: number },
): Promise<{ data: ViewRow[]; next: string | null }> {
  for (let next = cursor ?? null, scanned = 1; ; scanned += 1) {
    const page = await readQueuePage(engine, view.queue, state, next, view.filter ? SCANNED.page : limit);
    const data = toRows(view, page.data);
    next = page.next;
    if (data.length > 0 || next === null || scanned === SCANNED.pages) return { data, next };
  }
}
