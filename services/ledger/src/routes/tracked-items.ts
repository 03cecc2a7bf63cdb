import { tracking } from '@stepwell/app';
import * as store from '@stepwell/store';
import { z } from 'zod';
import { page, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';
import * as answer from './tracking-schemas.ts';

const { MAX_BULK_ITEMS } = tracking;
const NOT_A_CURSOR = 'must be the "next" of a page';

const some = schema.text.optional();
const ofId = z.object({ id: schema.name });
const filter = z.strictObject({
  ...{ workflow: some, run: some, stage: some, state: some, module: some, key: some },
  cause: some.describe('As /tracking/causes gives it'),
  search: some.describe('A part of the key, in any case'),
});
const paging = z.strictObject({
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, NOT_A_CURSOR)
    .optional(),
  limit: schema.limit,
});

function listRoute<Row extends { arrival: number }>(
  name: string,
  shape: z.ZodType,
  list: (db: store.Db, item: string, page: store.TrackedPage) => Promise<Row[]>,
  toView: (row: Row) => unknown,
): Route {
  return route({
    method: 'GET',
    url: `/api/v1/tracking/items/:id/${name}`,
    summary: `List a tracked item's ${name}, oldest first`,
    role: 'read',
    params: ofId,
    query: paging,
    answers: { 200: schema.pageOf(shape) },
    async handle(request) {
      const { cursor = 0, limit } = request.query;
      const { id } = await tracking.getItem(request, request.params.id);
      const rows = await list(request.engine.db, id, { after: Number(cursor), limit: limit + 1 });
      const { data, next } = page(rows, limit, ({ arrival }) => arrival);
      return { data: data.map(toView), next };
    },
  });
}

function bulkRoute(action: tracking.BulkAction, summary: string, reason: z.ZodType<string | undefined>): Route {
  return route({
    method: 'POST',
    url: `/api/v1/tracking/items/${action}`,
    summary,
    role: 'run',
    body: z
      .strictObject({
        ids: z.array(schema.name).max(MAX_BULK_ITEMS).optional(),
        query: filter.refine((given) => Object.keys(given).length > 0, 'must have a filter').optional(),
        maxItems: z.int().min(1).max(MAX_BULK_ITEMS).default(MAX_BULK_ITEMS),
        reason,
      })
      .refine(({ ids, query }) => !ids !== !query, 'must have "ids" or "query", and not both'),
    answers: { 200: answer.report },
    handle: (request) => tracking.changeItems(request, request.asker, action, request.body),
  });
}

export const TRACKED_ITEM_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    url: '/api/v1/tracking/items',
    summary: 'List tracked items, highest priority first and then oldest',
    role: 'read',
    query: filter.extend({
      cursor: z
        .string()
        .regex(/^-?1?\d{1,9}\.\d{1,15}$/, NOT_A_CURSOR)
        .optional(),
      limit: schema.limit,
    }),
    answers: { 200: schema.pageOf(answer.item) },
    async handle({ engine: { db }, query: { cursor, limit, ...chosen } }) {
      const [priority = 0, arrival = 0] = cursor?.split('.').map(Number) ?? [];
      const after = cursor === undefined ? undefined : { priority, arrival };
      const rows = await store.listTrackedItems(db, chosen, { after, limit: limit + 1 });
      const { data, next } = page(rows, limit, (row) => `${row.priority}.${row.arrival}`);
      return { data: await tracking.withQueueEntries(db, data), next };
    },
  }),
  route({
    method: 'GET',
    url: '/api/v1/tracking/items/:id',
    summary: 'Read a tracked item',
    role: 'read',
    params: ofId,
    answers: { 200: answer.item },
    handle: async (request) =>
      (await tracking.withQueueEntries(request.engine.db, [await tracking.getItem(request, request.params.id)]))[0],
  }),
  listRoute('events', answer.event, store.listTrackedEvents, tracking.toEvent),
  listRoute('artifacts', answer.artifact, store.listTrackedArtifacts, tracking.toArtifact),
  bulkRoute('retry', 'Make tracked items pending, and put each back in the queue that it came through', some),
  bulkRoute('cancel', 'Cancel tracked items, and take them out of their queues', some),
  bulkRoute('dead-letter', 'Give tracked items up, and take them out of their queues', schema.text.trim().min(1)),
];
