import { TRACKED_RUN_STATUSES } from '@stepwell/contract/vocabulary';
import { bigint, defaulted, integer, json, nullable, oneOf, type Row, text, timestamp } from './columns.ts';

const RUN = {
  id: text,
  workflow: text,
  status: oneOf(TRACKED_RUN_STATUSES),
  started_at: timestamp,
  finished_at: nullable(timestamp),
  source: nullable(json),
  last_error: nullable(json),
  metadata: nullable(json),
};
export type TrackedRunRow = Row<typeof RUN>;

/** Items that agree in these columns, and in their workflow and run, share a row of totals. */
const COUNTED_BY = {
  /** The last `module` that its metadata named, or else its workflow. */
  module: text,
  /** The queue that it was last put in at its stage. */
  queue: nullable(text),
  /** The stages that it has been at in its run, each once, a line each. */
  trail: text,
  stage: text,
  state: text,
};
export type TrackedTotal = Row<typeof COUNTED_BY> & { count: number };

const ITEM = {
  id: text,
  workflow: text,
  key: text,
  type: nullable(text),
  run: nullable(text),
  ...COUNTED_BY,
  priority: integer,
  attempts: integer,
  max_attempts: nullable(integer),
  next_retry_at: nullable(timestamp),
  lease_owner: nullable(text),
  lease_expires_at: nullable(timestamp),
  /** The later of its lease's end and its retry time. The first claim after that time clears it. */
  held_until: nullable(timestamp),
  created_at: timestamp,
  updated_at: timestamp,
  last_error_type: nullable(text),
  last_error: nullable(json),
  metadata: nullable(json),
};
export type TrackedItemRow = Row<typeof ITEM>;

const OF_AN_ITEM = { id: text, item: text, created_at: timestamp, metadata: nullable(json) };

const EVENT = {
  ...OF_AN_ITEM,
  run: nullable(text),
  type: text,
  stage: nullable(text),
  state: nullable(text),
  idempotency_key: nullable(text),
  message: nullable(json),
  error: nullable(json),
};
export type TrackedEventRow = Row<typeof EVENT>;

const ARTIFACT = { ...OF_AN_ITEM, event: nullable(text), kind: text, ref: text, role: nullable(text) };
export type TrackedArtifactRow = Row<typeof ARTIFACT>;

export interface TrackedScope {
  readonly workflow?: string;
  readonly run?: string;
}

const arrival = defaulted(bigint);

export const TRACKING_TABLES = {
  tracked_runs: { ...RUN, arrival },
  tracked_items: { ...ITEM, arrival },
  tracked_events: { ...EVENT, arrival },
  tracked_artifacts: { ...ARTIFACT, arrival },
  /** What it takes to queue an item again. */
  tracked_deliveries: { item: text, delivery: json },
  tracked_totals: { workflow: text, run: nullable(text), ...COUNTED_BY, digest: text, count: bigint },
};
