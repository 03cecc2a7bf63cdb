import { z } from 'zod';
import { QUEUE_ITEM_STATES, TRACKED_RUN_STATUSES } from '../vocabulary.ts';
import { counts, flag, int, type Of, someText, someTime, text, texts, time } from './basics.ts';

const metadata = z.unknown();

export const trackedRun = z.object({
  ...{ id: text, workflowName: text, status: z.enum(TRACKED_RUN_STATUSES), source: someText },
  ...{ startedAt: time, finishedAt: someTime, lastError: someText, metadata },
});

export const trackedItem = z.object({
  ...{ id: text, workflowName: text, itemKey: text, itemType: someText, runId: someText, module: text },
  ...{ stage: text, state: text, priority: int, attemptCount: int, maxAttempts: int.nullable(), nextRetryAt: someTime },
  ...{ leaseOwner: someText, leaseExpiresAt: someTime, lastError: someText, lastErrorType: someText },
  ...{ createdAt: time, updatedAt: time, metadata },
  queueName: someText.describe('The queue that brought it to its stage'),
  queueEntry: z.enum(QUEUE_ITEM_STATES).nullable().describe('Null where the item is in no queue'),
});
export type TrackedItem = Of<typeof trackedItem>;

export const trackedHolder = z
  .object({ run: someText.describe('Null where the owner of its lease is no run') })
  .describe('The script that is working on it');

export const trackedEvent = z.object({
  ...{ id: text, runId: someText, itemId: text, eventType: text, stage: someText, state: someText },
  ...{ message: someText, error: someText, idempotencyKey: someText, createdAt: time, metadata },
});

export const trackedArtifact = z.object({
  ...{ id: text, itemId: text, eventId: someText, artifactKind: text, artifactRef: text, role: someText },
  ...{ createdAt: time, metadata },
});

export const trackedCause = z.object({ stage: text, state: text, cause: text, count: int });

export const trackedAttention = z.object({
  kind: z.enum(['expired_lease', 'dead_item', 'failed_item', 'retry_ready', 'failed_run']),
  ...{ severity: z.enum(['critical', 'error', 'warning']), message: text },
  ...{ workflowName: text, runId: someText, itemId: someText, itemKey: someText, stage: someText, state: text },
  ...{ timestamp: time, lastError: someText },
});

export const trackedOverview = z.object({
  workflows: texts.describe('All that are tracked, whatever the filter'),
  runs: z.object({ total: int, statuses: counts }),
  items: z.object({ total: int, states: counts }),
  stages: z.array(z.object({ stage: text, total: int, states: counts })),
  flow: z
    .object({
      stages: z.array(z.object({ stage: text, reached: int })),
      handoffs: z.array(z.object({ from: text, to: text, count: int })),
    })
    .describe('Where the items have been. Each counts once, and only for its present run'),
  ...{ retriesDue: int, liveLeases: int, expiredLeases: int, attention: z.array(trackedAttention) },
});

const place = z.object({ stage: text, state: text });
export const trackedGraph = z.object({
  nodes: z.array(place.extend({ items: int, events: int, errors: int })),
  edges: z.array(
    z.object({
      ...{ from: place, to: place, total: int, errors: int, retries: int, deadLetters: int },
      verdict: z.enum(['allowed', 'unexpected', 'schema_only']).nullable().describe('Null without a schema'),
    }),
  ),
  isPartial: flag.describe("The events of only some items were read. The nodes' item counts are whole all the same"),
  schemaFault: someText,
});
export type TrackedGraph = z.output<typeof trackedGraph>;

export const trackedReport = z.object({
  ...{ requested: int, matched: int, succeeded: int, failed: int },
  ledgerOnly: int.describe('Retried items that came through no queue, and run only when a script claims them'),
  items: z.array(trackedItem),
  errors: z.array(z.object({ itemId: text, itemKey: someText, workflowName: someText, error: text })),
});
export type TrackedReport = Of<typeof trackedReport>;
