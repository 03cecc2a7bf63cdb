import type { Generated, Selectable } from 'kysely';
import type { Json } from './json.ts';

export const RUN_STATUSES = ['queued', 'running', 'waiting', 'completed', 'failed', 'cancelled', 'rejected'] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

interface RunsTable {
  /** Ours, and safe in job ids; `id` is the name that users see and may choose. */
  key: string;
  id: string;
  /** The run at the top of this one's parents. Locking its row locks the whole family. */
  root: string;
  parent: string | null;
  parent_task: number | null;
  /** The key of the parent's call, once a replay has made another task wait for this run. */
  key_task: number | null;
  depth: number;
  /** The queue whose item a pool started it for. */
  queue: string | null;
  workflow: string;
  definition: string;
  status: RunStatus;
  is_cancelling: Generated<boolean>;
  /** False once `log_retention` has dropped its logs. */
  has_logs: Generated<boolean>;
  /** Counts the checkpoints that changed the state. */
  version: Generated<number>;
  snapshot_bytes: Generated<number>;
  changes_bytes: Generated<number>;
  /** Numbers the run's history and log rows in commit order, so that a follower misses none. */
  last_entry: Generated<number>;
  created_at: Generated<Date>;
  started_at: Date | null;
  finished_at: Date | null;
  /** How the run was asked for: its ref, whether to debug, and the reason where it was forced. */
  options: Json;
  progress: Json | null;
  error: Json | null;
  inputs: Json;
  output: Json | null;
  /** The steps that have not seen mended items. */
  unseen: Json | null;
  replayed_at: Date | null;
  /** The run above it whose replay has yet to come to it. */
  replayed_with: string | null;
  /** The id of the fork that does the rest of its work. */
  taken_over_by: string | null;
}

export type RunRow = Selectable<RunsTable>;

export interface SlotRow {
  run: string;
  root: string;
  key: string;
  capacity: number;
  priority: number;
}

export interface ChangesRow {
  run: string;
  version: number;
  is_snapshot: boolean;
  changes: Json;
  /** The parts of large results that `changes` leaves out. */
  excerpts: Json | null;
}

export interface RateLimitRow {
  workflow: string;
  /** The last run that was admitted without force. */
  last_run: string | null;
  /** What the bucket held at `counted_at`. Null for one that has never been used. */
  tokens: number | null;
  counted_at: Date | null;
}

export interface RunTables {
  'stepwell.runs': RunsTable;
  'stepwell.run_changes': ChangesRow;
  'stepwell.slots': SlotRow & { is_held: Generated<boolean>; arrival: Generated<number> };
  'stepwell.rate_limits': RateLimitRow;
  'stepwell.signals': { run: string; arrival: Generated<number>; name: string; payload: Json };
}
