import { QUEUE_ITEM_STATES } from '@stepwell/contract/vocabulary';
import {
  bigint,
  boolean,
  defaulted,
  double,
  integer,
  json,
  nullable,
  oneOf,
  type Row,
  text,
  timestamp,
  uuid,
} from './columns.ts';

export type QueueItemState = (typeof QUEUE_ITEM_STATES)[number];

export const STRATEGIES = ['fifo', 'round-robin'] as const;
export type Strategy = (typeof STRATEGIES)[number];

const QUEUE_ITEM = {
  queue: text,
  id: text,
  state: defaulted(oneOf(QUEUE_ITEM_STATES)),
  priority: integer,
  group_key: text,
  position: defaulted(bigint),
  attempts: defaulted(integer),
  max_retries: integer,
  /** Names this checkout, or this dead letter. */
  ticket: nullable(text),
  enqueued_at: defaulted(timestamp),
  last_attempt_at: nullable(timestamp),
  dead_at: nullable(timestamp),
  /** An object with a `message`. */
  last_error: nullable(json),
  data: json,
};
export type QueueItemRow = Row<typeof QUEUE_ITEM>;

const POOL = {
  queue: text,
  layer: nullable(text),
  is_started: boolean,
  is_stopped: defaulted(boolean),
  definition: nullable(text),
  workflow: nullable(text),
  script: nullable(text),
  concurrency: integer,
  interval_ms: nullable(double),
  dequeue: oneOf(STRATEGIES),
};

export const QUEUE_TABLES = {
  queue_items: { ...QUEUE_ITEM, run: nullable(uuid), task: nullable(bigint), bytes: defaulted(nullable(integer)) },
  queue_counts: { queue: text, backend: integer, name: text, count: bigint },
  queues: { name: text, is_paused: defaulted(boolean), last_group: nullable(text), last_start: nullable(timestamp) },
  pools: POOL,
};
