import { z } from 'zod';
import { cursor, limit, name, text, trackingCursor } from '../fields.ts';
import type { Group, Operation } from '../operation.ts';
import { MAX_BATCH, TRACKED_RUN_STATUSES, TRACKED_TROUBLES } from '../vocabulary.ts';

const some = text.optional();
const byId = { params: z.object({ id: name }), errors: ['not_found'] } as const;
const scope = z.strictObject({ workflow: some, run: some, limit: limit.default(50) });
const paging = z.strictObject({ cursor: cursor(/^\d{1,15}$/), limit });
const filter = z.strictObject({
  ...{ workflow: some, run: some, stage: some, state: some, module: some, key: some },
  cause: some.describe('As /tracking/causes gives it'),
  search: some.describe('A part of the key, in any case'),
  trouble: z.enum(TRACKED_TROUBLES).optional(),
});

const changing = (action: string, summary: string, reason: z.ZodType<string | undefined, string | undefined>) =>
  ({
    summary,
    role: 'run',
    route: `POST /api/v1/tracking/items/${action}`,
    body: z
      .strictObject({
        ids: z.array(name).max(MAX_BATCH).optional(),
        query: filter.refine((given) => Object.keys(given).length > 0, 'must have a filter').optional(),
        only: filter.optional().describe('Refuse each item that does not match this when its turn comes'),
        unlessHeld: z
          .boolean()
          .optional()
          .describe('Refuse each item that a script is working on, and could overwrite'),
        maxItems: z.int().min(1).max(MAX_BATCH).default(MAX_BATCH),
        reason: reason as typeof some,
      })
      .refine(({ ids, query }) => !ids !== !query, 'must have "ids" or "query", and not both'),
    output: (view) => view.trackedReport,
  }) satisfies Operation;

export const TRACKING = {
  'tracking.overview': {
    summary: 'Add up tracked runs and items, for one workflow or run or for all',
    role: 'read',
    route: 'GET /api/v1/tracking',
    query: scope,
    output: (view) => view.trackedOverview,
  },
  'tracking.attention': {
    summary: 'List the tracked items and runs that need a person, the gravest first',
    role: 'read',
    route: 'GET /api/v1/tracking/attention',
    query: scope,
    output: (view) => view.list(view.trackedAttention),
  },
  'tracking.causes': {
    summary: 'Group the dead and failed tracked items by stage and cause, the commonest first',
    role: 'read',
    route: 'GET /api/v1/tracking/causes',
    query: scope.extend({ module: some }),
    output: (view) =>
      view.list(view.trackedCause).extend({ causeCount: z.int().describe('Including those past the limit') }),
  },
  'tracking.graph': {
    summary: "Give the moves that a workflow's tracked items have made, against its schema",
    role: 'read',
    route: 'GET /api/v1/tracking/graph',
    query: z.strictObject({ workflow: text, run: some }),
    output: (view) => view.trackedGraph,
  },
  'tracking.runs': {
    summary: 'List tracked runs, newest first',
    role: 'read',
    route: 'GET /api/v1/tracking/runs',
    query: z.strictObject({ workflow: some, status: z.enum(TRACKED_RUN_STATUSES).optional(), cursor: some, limit }),
    output: (view) => view.page(view.trackedRun),
  },
  'tracking.run': {
    ...byId,
    summary: 'Read a tracked run',
    role: 'read',
    route: 'GET /api/v1/tracking/runs/:id',
    output: (view) => view.trackedRun,
  },
  'tracking.cancelRun': {
    ...byId,
    summary: 'Mark a tracked run that has not ended as cancelled; its items stay as they are',
    role: 'run',
    route: 'POST /api/v1/tracking/runs/:id/cancel',
    body: z.strictObject({ reason: some }),
    output: (view) => view.trackedRun,
  },
  'tracking.items': {
    summary: 'List tracked items, highest priority first and then oldest',
    role: 'read',
    route: 'GET /api/v1/tracking/items',
    query: filter.extend({ cursor: trackingCursor, limit }),
    output: (view) => view.page(view.trackedItem),
  },
  'tracking.item': {
    ...byId,
    summary: 'Read a tracked item',
    role: 'read',
    route: 'GET /api/v1/tracking/items/:id',
    output: (view) => view.trackedItem.extend({ holder: view.trackedHolder.nullable() }),
  },
  'tracking.events': {
    ...byId,
    summary: "List a tracked item's events, oldest first",
    role: 'read',
    route: 'GET /api/v1/tracking/items/:id/events',
    query: paging,
    output: (view) => view.page(view.trackedEvent),
  },
  'tracking.artifacts': {
    ...byId,
    summary: "List a tracked item's artifacts, oldest first",
    role: 'read',
    route: 'GET /api/v1/tracking/items/:id/artifacts',
    query: paging,
    output: (view) => view.page(view.trackedArtifact),
  },
  'tracking.retry': changing(
    'retry',
    'Make tracked items pending, and put each back in the queue that it came through',
    some,
  ),
  'tracking.cancel': changing('cancel', 'Cancel tracked items, and take them out of their queues', some),
  'tracking.deadLetter': changing(
    'dead-letter',
    'Give tracked items up, and take them out of their queues',
    text.trim().min(1),
  ),
} satisfies Group;
