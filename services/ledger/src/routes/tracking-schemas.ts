import type { tracking } from '@stepwell/app';
import { QUEUE_ITEM_STATES, TRACKED_ATTENTION_KINDS, TRACKED_RUN_STATUSES } from '@stepwell/store';
import { z } from 'zod';

const [text, time, int, metadata] = [z.string(), z.iso.datetime(), z.int(), z.unknown()];
const [someText, someTime] = [text.nullable(), time.nullable()];
export const counts = z.record(text, int);

export const run = z.object({
  ...{ id: text, workflowName: text, status: z.enum(TRACKED_RUN_STATUSES), source: someText },
  ...{ startedAt: time, finishedAt: someTime, lastError: someText, metadata },
}) satisfies z.ZodType<tracking.Run>;

export const item = z.object({
  ...{ id: text, workflowName: text, itemKey: text, itemType: someText, runId: someText, module: text },
  ...{ stage: text, state: text, priority: int, attemptCount: int, maxAttempts: int.nullable(), nextRetryAt: someTime },
  ...{ leaseOwner: someText, leaseExpiresAt: someTime, lastError: someText, lastErrorType: someText },
  ...{ createdAt: time, updatedAt: time, metadata, queueName: someText },
  queueEntry: z.enum(QUEUE_ITEM_STATES).nullable().describe('Null where the item exists only in the ledger'),
}) satisfies z.ZodType<tracking.Item>;

export const event = z.object({
  ...{ id: text, runId: someText, itemId: text, eventType: text, stage: someText, state: someText },
  ...{ message: someText, error: someText, idempotencyKey: someText, createdAt: time, metadata },
}) satisfies z.ZodType<tracking.Event>;

export const artifact = z.object({
  ...{ id: text, itemId: text, eventId: someText, artifactKind: text, artifactRef: text, role: someText },
  ...{ createdAt: time, metadata },
}) satisfies z.ZodType<tracking.Artifact>;

export const attention = z.array(
  z.object({
    ...{ kind: z.enum(TRACKED_ATTENTION_KINDS), severity: z.enum(['critical', 'error', 'warning']), message: text },
    ...{ workflowName: text, runId: someText, itemId: someText, itemKey: someText, stage: someText, state: text },
    ...{ timestamp: time, lastError: someText },
  }),
);

export const overview = z.object({
  workflows: z.array(text).describe('All that the ledger has, whatever the filter'),
  runs: z.object({ total: int, statuses: counts }),
  items: z.object({ total: int, states: counts }),
  stages: z.array(z.object({ stage: text, total: int, states: counts })),
  ...{ retriesDue: int, liveLeases: int, expiredLeases: int, attention },
}) satisfies z.ZodType<Awaited<ReturnType<typeof tracking.readOverview>>>;

const place = z.object({ stage: text, state: text });

export const graph = z.object({
  nodes: z.array(place.extend({ items: int, events: int, errors: int })),
  edges: z.array(
    z.object({
      ...{ from: place, to: place, total: int, errors: int, retries: int, deadLetters: int },
      verdict: z.enum(['allowed', 'unexpected', 'schema_only']).nullable(),
    }),
  ),
  isPartial: z.boolean().describe('The events of only some items were read'),
  schemaFault: someText,
}) satisfies z.ZodType<Awaited<ReturnType<typeof tracking.readGraph>>>;

export const report = z.object({
  ...{ requested: int, matched: int, succeeded: int, failed: int },
  ledgerOnly: int.describe('Retried items that came through no queue, and run only when a script claims them'),
  items: z.array(item),
  errors: z.array(z.object({ itemId: text, itemKey: someText, workflowName: someText, error: text })),
}) satisfies z.ZodType<Awaited<ReturnType<typeof tracking.changeItems>>>;
