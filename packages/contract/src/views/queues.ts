import { z } from 'zod';
import { QUEUE_ITEM_STATES } from '../vocabulary.ts';
import { flag, int, type Of, someText, someTime, text, time } from './basics.ts';
import { layer } from './workflows.ts';

const poolStatus = z.enum(['working', 'paused', 'no_workflow', 'stopped', 'overridden', 'inactive']);
const pool = z.object({
  ...{ layer, isStarted: flag.describe('A script started it, and no file declares it') },
  ...{ script: someText, workflow: someText, concurrency: int, requestsPerMinute: z.number().nullable() },
  ...{ dequeue: z.enum(['fifo', 'round-robin']), status: poolStatus },
});
export type PoolView = Of<typeof pool>;

export const queue = z.object({
  ...{ name: text, pending: int, checkedOut: int, dead: int },
  deadMark: someText.describe('Stands for the dead letters that it has now, as the "upTo" of a retry'),
  processed: int.describe('Items that were committed'),
  failed: int.describe('Attempts that were aborted'),
  running: int.describe('Unfinished runs that pools started'),
  ...{ isPaused: flag, status: z.enum([...poolStatus.options, 'no_pool', 'no_scheduler']) },
  why: text.describe('The status as a sentence, with its remedy'),
  pools: z.array(pool).describe('The first is the one that counts'),
});
export type QueueView = Of<typeof queue>;

export const queueItem = z.object({
  ...{ id: text, state: z.enum(QUEUE_ITEM_STATES), priority: int, group: someText, attempts: int, maxRetries: int },
  ...{
    enqueuedAt: time,
    lastAttemptAt: someTime,
    lastError: someText,
    deadLetterId: someText,
    deadLetteredAt: someTime,
  },
  run: someText.describe('The run that holds it, or that has the log of its last attempt'),
  data: z.unknown(),
});
export type QueueItemView = Of<typeof queueItem>;

export const layerView = z.object({
  ...{ name: text, title: text, queue: text, filter: z.union([text, z.looseObject({})]).optional() },
  ...{ columns: z.array(z.object({ title: text, path: text })), layer },
});
export type LayerView = Of<typeof layerView>;

export const viewRow = z.object({ id: text, cells: z.array(z.unknown()).describe('One for each column') });
export type ViewRow = Of<typeof viewRow>;
