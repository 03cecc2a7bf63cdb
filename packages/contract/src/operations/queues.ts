import { z } from 'zod';
import { anyJson, limit, name, queueCursor, text } from '../fields.ts';
import type { Group } from '../operation.ts';
import { QUEUE_ITEM_STATES } from '../vocabulary.ts';

const ofQueue = { params: z.object({ queue: text }), errors: ['not_found'] } as const;
const paging = z.strictObject({
  state: z.enum(QUEUE_ITEM_STATES).default('pending'),
  cursor: queueCursor,
  limit,
});
const counted = () => z.object({ count: z.int() });

export const QUEUES = {
  'queues.list': {
    summary: 'List the queues, with their depths and their pools',
    role: 'read',
    route: 'GET /api/v1/queues',
    output: (view) => view.page(view.queue),
  },
  'queues.get': {
    ...ofQueue,
    summary: 'Read a queue, and why its items wait',
    role: 'read',
    route: 'GET /api/v1/queues/:queue',
    output: (view) => view.queue,
  },
  'queues.items': {
    ...ofQueue,
    summary: "List a queue's pending items in their default order, its checked-out ones, or its dead letters",
    role: 'read',
    route: 'GET /api/v1/queues/:queue/items',
    query: paging.extend({ id: text.optional().describe('Only the item with this id, whatever its state') }),
    output: (view) => view.page(view.queueItem),
  },
  'queues.enqueue': {
    summary: 'Add an item, unless one with its id is in the queue. The Idempotency-Key is its id, unless it has one',
    role: 'run',
    route: 'POST /api/v1/queues/:queue/items',
    isSentOnce: true,
    params: ofQueue.params,
    body: z.strictObject({
      data: anyJson.optional(),
      priority: z.int().optional(),
      maxRetries: z.int().optional(),
      group: text.optional(),
      id: name.optional(),
    }),
    output: () => z.object({ id: z.string(), isAdded: z.boolean() }),
    statuses: [201, 200],
  },
  'queues.clear': {
    ...ofQueue,
    summary: "Remove all of a queue's items and dead letters",
    role: 'admin',
    route: 'DELETE /api/v1/queues/:queue/items',
    isSentOnce: true,
    output: counted,
  },
  'queues.retry': {
    ...ofQueue,
    summary: 'Make one dead letter pending again, or without an id all of them',
    role: 'run',
    route: 'POST /api/v1/queues/:queue/retry',
    body: z.strictObject({
      deadLetterId: name.optional(),
      upTo: text
        .regex(/^\d{1,15}\.\d{1,15}$/, 'must be the "deadMark" of a queue')
        .optional()
        .describe('The "deadMark" of the queue. Letters that have died since it was read are left'),
    }),
    output: counted,
    errors: ['not_found', 'refused'],
  },
  'queues.pause': {
    ...ofQueue,
    summary: "Pause a queue's pool; items under way finish",
    role: 'run',
    route: 'POST /api/v1/queues/:queue/pause',
    output: (view) => view.queue,
  },
  'queues.resume': {
    ...ofQueue,
    summary: 'Resume a paused or stopped pool',
    role: 'run',
    route: 'POST /api/v1/queues/:queue/resume',
    output: (view) => view.queue,
  },
  'queues.pauseAll': {
    summary: 'Pause every pool',
    role: 'run',
    route: 'POST /api/v1/queues/pause',
    output: (view) => view.page(view.queue),
  },
  'queues.resumeAll': {
    summary: 'Resume every pool',
    role: 'run',
    route: 'POST /api/v1/queues/resume',
    output: (view) => view.page(view.queue),
  },
  'views.list': {
    summary: 'List the queue views of the root and the active folder',
    role: 'read',
    route: 'GET /api/v1/views',
    output: (view) => view.page(view.layerView),
  },
  'views.rows': {
    summary: "List a view's rows. With a filter, a page may have any length, and an empty one may have a next",
    role: 'read',
    route: 'GET /api/v1/views/:view/rows',
    params: z.object({ view: text }),
    query: paging,
    output: (view) => view.page(view.viewRow),
    errors: ['not_found'],
  },
} satisfies Group;
