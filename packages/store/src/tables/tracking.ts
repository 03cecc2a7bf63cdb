import type { Generated } from 'kysely';
import type { Json } from './json.ts';

export const TRACKED_RUN_STATUSES = ['running', 'completed', 'failed', 'cancelled'] as const;

export interface TrackedRunRow {
  id: string;
  workflow: string;
  status: (typeof TRACKED_RUN_STATUSES)[number];
  started_at: Date;
  finished_at: Date | null;
  source: Json | null;
  last_error: Json | null;
  metadata: Json | null;
}

export interface TrackedItemRow {
  id: string;
  workflow: string;
  key: string;
  type: string | null;
  run: string | null;
  /** The last `module` that its metadata named, or else its workflow. */
  module: string;
  /** The stages that it has been at in its run, each once, a line each. */
  trail: string;
  stage: string;
  state: string;
  priority: number;
  attempts: number;
  max_attempts: number | null;
  next_retry_at: Date | null;
  lease_owner: string | null;
  lease_expires_at: Date | null;
  /** The later of its lease's end and its retry time, until a claim has seen that pass. */
  held_until: Date | null;
  /** The queue that it was last put in at its stage. */
  queue: string | null;
  created_at: Date;
  updated_at: Date;
  last_error_type: string | null;
  last_error: Json | null;
  metadata: Json | null;
}

export interface TrackedEventRow {
  id: string;
  item: string;
  run: string | null;
  type: string;
  stage: string | null;
  state: string | null;
  idempotency_key: string | null;
  created_at: Date;
  message: Json | null;
  error: Json | null;
  metadata: Json | null;
}

export interface TrackedArtifactRow {
  id: string;
  item: string;
  event: string | null;
  kind: string;
  ref: string;
  role: string | null;
  created_at: Date;
  metadata: Json | null;
}

export interface TrackedScope {
  readonly workflow?: string;
  readonly run?: string;
}

export type TrackedTotal = Pick<TrackedItemRow, 'module' | 'queue' | 'trail' | 'stage' | 'state'> & { count: number };

type InOrder = { arrival: Generated<number> };

export interface TrackingTables {
  'stepwell.tracked_runs': TrackedRunRow & InOrder;
  'stepwell.tracked_items': TrackedItemRow & InOrder;
  'stepwell.tracked_events': TrackedEventRow & InOrder;
  'stepwell.tracked_artifacts': TrackedArtifactRow & InOrder;
  /** What it takes to queue an item again. */
  'stepwell.tracked_deliveries': { item: string; delivery: Json };
}
