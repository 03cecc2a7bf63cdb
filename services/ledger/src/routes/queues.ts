import { jsonWith, listProcesses, NotFound, QUEUE_STATUSES, type QueueView, readViewRows } from '@stepwell/app';
import { encode } from '@stepwell/expressions';
import { POOL_STATUSES, QUEUE_ITEM_STATES, STRATEGIES } from '@stepwell/store';
import { z } from 'zod';
import { Answer, encodedPage, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';

const ofQueue = z.object({ name: schema.text });
const paging = {
  cursor: z
    .string()
    .regex(/^[012]\.\d{1,15}$/, 'must be the "next" of a page')
    .optional(),
  limit: schema.limit,
};
const counted = z.object({ count: z.int() });
const receipt = z.object({ id: z.string(), isAdded: z.boolean() });

const queue = z.object({
  name: z.string(),
  pending: z.int(),
  checkedOut: z.int(),
  dead: z.int(),
  processed: z.int().describe('Items that were committed'),
  failed: z.int().describe('Attempts that were aborted'),
  running: z.int().describe('Unfinished runs that pools started'),
  isPaused: z.boolean(),
  status: z.enum(QUEUE_STATUSES),
  why: z.string(),
  pools: z.array(
    z.object({
      layer: schema.nullableText,
      isStarted: z.boolean(),
      script: schema.nullableText,
      workflow: schema.nullableText,
      concurrency: z.int(),
      requestsPerMinute: z.number().nullable(),
      dequeue: z.enum(STRATEGIES),
      status: z.enum(POOL_STATUSES),
    }),
  ),
}) satisfies z.ZodType<QueueView>;

const item = z.object({
  id: z.string(),
  state: z.enum(QUEUE_ITEM_STATES),
  priority: z.int(),
  group: schema.nullableText,
  attempts: z.int(),
  maxRetries: z.int(),
  enqueuedAt: schema.time,
  lastAttemptAt: schema.time.nullable(),
  lastError: schema.nullableText,
  deadLetterId: schema.nullableText,
  deadLetteredAt: schema.time.nullable(),
  run: schema.nullableText.describe('The run that holds it, or that has the log of its last attempt'),
  data: schema.anyJson,
});

const STEERING = (['pause', 'resume'] as const).flatMap((verb) => [
  route({
    method: 'POST',
    url: `/api/v1/queues/${verb}`,
    summary: verb === 'pause' ? 'Pause every pool' : 'Resume every pool',
    role: 'run',
    answers: { 200: schema.pageOf(queue) },
    handle: ({ client: { queues } }) =>
      queues[verb](null).then(async () => ({ data: await queues.list(), next: null })),
  }),
  route({
    method: 'POST',
    url: `/api/v1/queues/:name/${verb}`,
    summary: verb === 'pause' ? "Pause a queue's pool; items under way finish" : 'Resume a paused or stopped pool',
    role: 'run',
    params: ofQueue,
    answers: { 200: queue },
    handle: ({ client: { queues }, params: { name } }) => queues[verb](name).then(() => queues.get(name)),
  }),
]);

export const QUEUE_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    url: '/api/v1/queues',
    summary: 'List the queues, with their depths and their pools',
    role: 'read',
    answers: { 200: schema.pageOf(queue) },
    handle: async ({ client }) => ({ data: await client.queues.list(), next: null }),
  }),
  route({
    method: 'GET',
    url: '/api/v1/queues/:name',
    summary: 'Read a queue, and why its items wait',
    role: 'read',
    params: ofQueue,
    answers: { 200: queue },
    handle: ({ client, params }) => client.queues.get(params.name),
  }),
  route({
    method: 'GET',
    url: '/api/v1/queues/:name/items',
    summary: "List a queue's pending items in their default order, its checked-out ones, or its dead letters",
    role: 'read',
    params: ofQueue,
    query: z.strictObject({ state: z.enum(QUEUE_ITEM_STATES).default('pending'), ...paging }),
    answers: { 200: schema.pageOf(item) },
    async handle({ client, params, query: { state, cursor = null, limit } }) {
      const { data, next } = await client.queues.items(params.name, state, cursor, limit);
      const rows = data.map(({ dataJson, ...fields }) => jsonWith(fields, { data: dataJson }));
      return encodedPage(rows, next);
    },
  }),
  route({
    method: 'POST',
    url: '/api/v1/queues/:name/items',
    summary: 'Add an item. The Idempotency-Key is its id, unless it has one',
    role: 'run',
    params: ofQueue,
    body: z.strictObject({
      data: schema.anyJson.optional(),
      priority: z.int().optional(),
      maxRetries: z.int().optional(),
      group: schema.text.optional(),
      id: schema.name.optional(),
    }),
    answers: { 201: receipt, 200: receipt.describe('An item with this id is still in the queue') },
    async handle({ client, params, idempotencyKey, body: { data = null, id = idempotencyKey, ...options } }) {
      const result = await client.queues.enqueue({ ...options, queue: params.name, id, dataJson: encode(data) });
      return new Answer(result.isAdded ? 201 : 200, JSON.stringify(result));
    },
  }),
  route({
    method: 'DELETE',
    url: '/api/v1/queues/:name/items',
    summary: "Remove all of a queue's items and dead letters",
    role: 'admin',
    params: ofQueue,
    answers: { 200: counted },
    handle: async ({ client, params }) => ({ count: await client.queues.clear(params.name) }),
  }),
  route({
    method: 'POST',
    url: '/api/v1/queues/:name/retry',
    summary: 'Make one dead letter pending again, or without an id all of them',
    role: 'run',
    params: ofQueue,
    body: z.strictObject({ deadLetterId: schema.name.optional() }),
    answers: { 200: counted },
    handle: async ({ client, params, body: { deadLetterId = null } }) => ({
      count: await client.queues.retry(params.name, deadLetterId),
    }),
  }),
  ...STEERING,
  route({
    method: 'GET',
    url: '/api/v1/views/:name/rows',
    summary: "List a view's rows. With a filter, a page may have any length, and an empty one may have a next",
    role: 'read',
    params: ofQueue,
    query: z.strictObject({ state: z.enum(QUEUE_ITEM_STATES).default('pending'), ...paging }),
    answers: { 200: schema.pageOf(z.object({ id: z.string(), cells: z.array(z.unknown()) })) },
    async handle({ client, engine, params, query }) {
      const view = (await client.layers.views()).find(({ name }) => name === params.name);
      if (!view) throw new NotFound(`There is no view "${params.name}".`);
      return readViewRows(engine, view, query);
    },
  }),
  route({
    method: 'GET',
    url: '/api/v1/processes',
    summary: 'List the live workers and schedulers',
    role: 'read',
    answers: {
      200: schema.pageOf(
        z.object({
          ...{ id: z.string(), role: z.string(), host: z.string(), pid: z.int(), labels: z.array(z.string()) },
          ...{ running: z.int().describe('The tasks that it holds'), startedAt: schema.time, heartbeatAt: schema.time },
        }),
      ),
    },
    handle: async ({ engine }) => ({ data: await listProcesses(engine.db), next: null }),
  }),
];
