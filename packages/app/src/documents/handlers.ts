import { RawJson } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import type { Handlers } from '../context.ts';
import { NotFound } from '../errors.ts';
import { onePage, page } from '../pages.ts';
import { search } from './search.ts';

export const DOCUMENTS = {
  async 'store.collections'(_, { engine }) {
    return onePage(
      (await store.listCollections(engine.db)).map(({ collection, count }) => ({ name: collection, count })),
    );
  },

  async 'store.list'({ collection, cursor, limit }, { engine }) {
    const rows = await store.previewDocuments(engine.db, collection, cursor, limit + 1);
    const views = rows.map((row) => ({
      ...row,
      createdAt: row.createdAt.toISOString(),
      updatedAt: row.updatedAt.toISOString(),
    }));
    return page(views, limit, ({ key }) => key);
  },

  async 'store.get'({ collection, key }, { engine }) {
    const row = await store.findDocument(engine.db, { collection, key });
    if (!row) throw new NotFound(`There is no document "${key}" in "${collection}".`);
    return {
      key,
      createdAt: row.created_at.toISOString(),
      updatedAt: row.updated_at.toISOString(),
      data: new RawJson(row.data),
    };
  },

  async 'search.query'({ q, scope, cursor = 0, limit }, { engine }) {
    const { items, totalCount } = await search(engine.db, q, { scope, limit, offset: cursor });
    return { data: items, next: cursor + limit < totalCount ? String(cursor + limit) : null, totalCount };
  },
} satisfies Handlers;
