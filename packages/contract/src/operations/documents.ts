import { z } from 'zod';
import { limit, paging, text } from '../fields.ts';
import type { Group } from '../operation.ts';

export const DOCUMENTS = {
  'store.collections': {
    summary: "List the store's collections",
    role: 'read',
    route: 'GET /api/v1/store',
    output: (view) => view.page(z.object({ name: z.string(), count: z.int() })),
  },
  'store.list': {
    summary: "List a collection's documents, by key",
    role: 'read',
    route: 'GET /api/v1/store/:collection',
    params: z.object({ collection: text }),
    query: z.strictObject({ cursor: text.default(''), limit }),
    output: (view) => view.page(view.documentPreview),
  },
  'store.get': {
    summary: 'Read a document',
    role: 'read',
    route: 'GET /api/v1/store/:collection/:key',
    params: z.object({ collection: text, key: text }),
    output: (view) => view.document,
    errors: ['not_found'],
  },
  'search.query': {
    summary: 'Search the full-text index, best first',
    role: 'read',
    route: 'GET /api/v1/search',
    query: z.strictObject({
      q: text.describe('The words to find'),
      scope: text.optional().describe('Only documents with this sourceName'),
      ...paging,
    }),
    output: (view) => view.page(view.searchHit).extend({ totalCount: z.int() }),
  },
} satisfies Group;
