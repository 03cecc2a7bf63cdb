import { jsonWith, MAX_RECOVERED, RECOVERY_ACTIONS } from '@stepwell/app';
import { ATTENTION_KINDS, ITEM_STATES } from '@stepwell/store';
import { z } from 'zod';
import { modeOf, replayModes } from '../replay-schemas.ts';
import { encodedPage, page, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';

const filter = {
  state: z.enum(ITEM_STATES).optional(),
  stage: schema.text.optional(),
  cause: schema.text.optional(),
  fanOut: schema.text.optional(),
};

export const ITEM_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    url: '/api/v1/runs/:id/items',
    summary: "List a run's items",
    role: 'read',
    params: schema.ofRun,
    query: z.strictObject({ ...filter, key: schema.text.optional(), ...schema.paging }),
    answers: { 200: schema.pageOf(schema.item) },
    async handle({ client, params, query: { cursor = null, limit, key, ...rest } }) {
      const items = await client.items(
        params.id,
        { ...rest, keys: key === undefined ? undefined : [key] },
        cursor,
        limit + 1,
      );
      return page(items, limit, ({ id }) => id);
    },
  }),
  route({
    method: 'GET',
    url: '/api/v1/runs/:id/items/:item/events',
    summary: "List an item's attempts, each with its input and its result",
    role: 'read',
    params: schema.ofRun.extend({ item: schema.serial.describe("The item's id") }),
    query: z.strictObject(schema.paging),
    answers: { 200: schema.pageOf(schema.attempt.extend({ input: schema.anyJson, output: schema.anyJson })) },
    async handle({ client, params, query: { cursor = null, limit } }) {
      const { data, next } = page(
        await client.itemEvents(params.id, params.item, cursor, limit + 1),
        limit,
        ({ entry }) => entry,
      );
      const rows = data.map(({ inputJson: input, outputJson: output, ...event }) => jsonWith(event, { input, output }));
      return encodedPage(rows, next);
    },
  }),
  route({
    method: 'GET',
    url: '/api/v1/runs/:id/totals',
    summary: "Add up a whole run's items: by state and stage, the handoffs between stages, and failures by cause",
    role: 'read',
    params: schema.ofRun,
    answers: { 200: schema.totals },
    handle: ({ client, params }) => client.totals(params.id),
  }),
  route({
    method: 'GET',
    url: '/api/v1/runs/:id/dead',
    summary:
      "Count the dead items of a run's children, and those here or below that have died since its last replay began",
    role: 'read',
    params: schema.ofRun,
    answers: { 200: z.object({ inChildren: z.int(), sinceReplay: z.int() }) },
    handle: ({ client, params }) => client.deadCounts(params.id),
  }),
  route({
    method: 'POST',
    url: '/api/v1/runs/:id/items/recover',
    summary: `Retry, cancel or give up as many as ${MAX_RECOVERED} items, with an outcome for each`,
    role: 'run',
    params: schema.ofRun,
    body: z
      .strictObject({
        action: z.enum(RECOVERY_ACTIONS),
        ...filter,
        items: z.array(schema.itemName).min(1).max(MAX_RECOVERED).optional(),
        ...replayModes,
        reason: schema.text.optional(),
      })
      .refine(
        ({ state, stage, cause, fanOut, items }) => (state ?? stage ?? cause ?? fanOut ?? items) !== undefined,
        'choose items by "items", "state", "stage", "cause" or "fanOut"',
      ),
    answers: {
      200: z.object({
        matched: z.int(),
        succeeded: z.int(),
        hasMore: z.boolean(),
        items: z.array(
          z.object({ id: z.int().nullable(), key: z.string(), name: z.string(), error: z.string().nullable() }),
        ),
      }),
    },
    handle: ({ client, params, asker, body: { action, reason, onward, itemsOnly, ...filter } }) =>
      client.recover(params.id, asker, { action, reason, filter, mode: modeOf({ onward, itemsOnly }) }),
  }),
  route({
    method: 'GET',
    url: '/api/v1/items',
    summary: 'Look a key up across runs',
    role: 'read',
    query: z.strictObject({
      key: schema.text,
      workflow: schema.name.optional(),
      cursor: schema.text.regex(/^\d{1,9}:/).optional(),
      limit: schema.limit,
    }),
    answers: { 200: schema.pageOf(schema.item.extend({ run: z.string(), workflow: z.string() })) },
    async handle({ client, query: { key, workflow = null, cursor, limit } }) {
      const after = cursor ? { id: Number.parseInt(cursor, 10), run: cursor.slice(cursor.indexOf(':') + 1) } : null;
      return page(await client.findItems(key, workflow, after, limit + 1), limit, ({ id, run }) => `${id}:${run}`);
    },
  }),
  route({
    method: 'GET',
    url: '/api/v1/attention',
    summary: 'List what needs a person. The limit is for each kind, and each total is for all that matches',
    role: 'read',
    query: z.strictObject({ run: schema.name.optional(), workflow: schema.name.optional(), limit: schema.limit }),
    answers: {
      200: z.object({
        data: z.array(
          z.object({
            kind: z.enum(ATTENTION_KINDS),
            run: z.string(),
            workflow: z.string(),
            at: z.string().nullable(),
            cause: z.string().nullable(),
            count: z.int(),
            total: z.int(),
          }),
        ),
      }),
    },
    handle: async ({ client, query: { limit, ...chosen } }) => ({ data: await client.attention(chosen, limit) }),
  }),
];
