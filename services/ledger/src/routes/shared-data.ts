import { z } from 'zod';
import { Answer, page, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';

const document = z.object({ key: z.string(), createdAt: schema.time, updatedAt: schema.time });
const ofCollection = z.object({ collection: schema.text });
const label = z.string().optional();
const hit = z.object({
  ...{ id: z.string(), title: z.string(), summary: z.string().describe('Plain text'), score: z.number() },
  ...{ uri: label, contentType: label, sourceName: label },
});

export const SHARED_DATA_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    url: '/api/v1/store',
    summary: "List the store's collections",
    role: 'read',
    answers: { 200: schema.pageOf(z.object({ name: z.string(), count: z.int() })) },
    handle: async ({ client }) => ({ data: await client.shared.collections(), next: null }),
  }),
  route({
    method: 'GET',
    url: '/api/v1/store/:collection',
    summary: "List a collection's documents, by key",
    role: 'read',
    params: ofCollection,
    query: z.strictObject({ cursor: schema.text.default(''), limit: schema.limit }),
    answers: {
      200: schema.pageOf(document.extend({ bytes: z.int(), preview: z.string().describe('The start of its JSON') })),
    },
    handle: async ({ client, params, query: { cursor, limit } }) =>
      page(await client.shared.documents(params.collection, cursor, limit + 1), limit, ({ key }) => key),
  }),
  route({
    method: 'GET',
    url: '/api/v1/store/:collection/:key',
    summary: 'Read a document',
    role: 'read',
    params: ofCollection.extend({ key: schema.text.describe('URL-encoded') }),
    answers: { 200: document.extend({ data: z.unknown() }) },
    handle: async ({ client, params }) => new Answer(200, await client.shared.documentJson(params)),
  }),
  route({
    method: 'GET',
    url: '/api/v1/search',
    summary: 'Search the full-text index, best first',
    role: 'read',
    query: z.strictObject({
      q: schema.text.describe('The words to find'),
      scope: schema.text.optional().describe('Only documents with this sourceName'),
      cursor: schema.serial.default(0),
      limit: schema.limit,
    }),
    answers: { 200: z.object({ data: z.array(hit), next: z.string().nullable(), totalCount: z.int() }) },
    async handle({ client, query: { q, scope, cursor, limit } }) {
      const { items, totalCount } = await client.shared.search(q, { scope, limit, offset: cursor });
      return { data: items, next: cursor + limit < totalCount ? String(cursor + limit) : null, totalCount };
    },
  }),
];
