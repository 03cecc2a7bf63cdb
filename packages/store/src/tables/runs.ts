import { RUN_STATUSES } from '@stepwell/contract/vocabulary';
import {
  bigint,
  boolean,
  defaulted,
  integer,
  json,
  nullable,
  oneOf,
  type Row,
  text,
  textArray,
  timestamp,
  uuid,
} from './columns.ts';

export type RunStatus = (typeof RUN_STATUSES)[number];

// The columns of `runs` are grouped by who writes them. Statements and types are made from these groups.

/** A new run sets these, and checkpoints update them. */
const STANDING = {
  /** The queue whose item a pool started it for. */
  queue: nullable(text),
  definition: text,
  status: oneOf(RUN_STATUSES),
  /** A JSON object of texts. */
  attributes: nullable(json),
  error: nullable(json),
  finished_at: nullable(timestamp),
};

export const NEW_RUN = {
  /** Stepwell's own name for the run, which is safe in job ids. `id` is the name that users see and may choose. */
  key: uuid,
  id: text,
  /** The run at the top of this one's parents. Locking its row locks the whole family. */
  root: uuid,
  parent: nullable(uuid),
  parent_task: nullable(bigint),
  depth: integer,
  /** A `script` run executes one script, and its workflow is shown as `script:PATH`. */
  kind: defaulted(oneOf(['workflow', 'script'])),
  workflow: text,
  /** How the run was asked for: its ref, whether to debug, and the reason where it was forced. */
  options: json,
  inputs: json,
  /** The caller that asked for this very run. Null for a child, and for the run of a trigger. */
  started_by: nullable(text),
  deadline_at: nullable(timestamp),
  /** The schedule's tick that it runs for. */
  tick: nullable(timestamp),
  ...STANDING,
};

/** Any step may change these. */
export const STEPPED_RUN = {
  /** Counts the checkpoints that changed the state. */
  version: defaulted(integer),
  snapshot_bytes: defaulted(bigint),
  changes_bytes: defaulted(bigint),
  /** Numbers the run's history and log rows in commit order, so that a follower misses none. */
  last_entry: defaulted(bigint),
  progress: nullable(json),
};

export const CHECKPOINTED_RUN = {
  ...STANDING,
  ...STEPPED_RUN,
  is_cancelling: defaulted(boolean),
  started_at: nullable(timestamp),
  /** The steps that ran before a replay mended items, and so have not seen their results. */
  unseen: nullable(json),
  output: nullable(json),
};

/** All that is stored of a run whose first checkpoint creates it. */
export const STARTED_RUN = { ...NEW_RUN, ...CHECKPOINTED_RUN, created_at: defaulted(timestamp) };

const RUN = {
  ...STARTED_RUN,
  is_late: defaulted(boolean),
  /** False once `log_retention` has dropped its logs. */
  has_logs: defaulted(boolean),
  /** The parent's task that first called it, once a replay has made another task wait for it. */
  key_task: nullable(bigint),
  replayed_at: nullable(timestamp),
  /** The run above it whose replay will reopen it, and has not done so yet. */
  replayed_with: nullable(uuid),
  /** The id of the fork that does the rest of its work. */
  taken_over_by: nullable(text),
};
export type RunRow = Row<typeof RUN>;

/** `excerpts` points to the parts of large results that `changes` leaves out. */
const CHANGES = { run: uuid, version: integer, is_snapshot: boolean, changes: json, excerpts: nullable(json) };
export type ChangesRow = Row<typeof CHANGES>;

export const RUN_TABLES = {
  runs: RUN,
  run_attributes: { run: uuid, name: text, value: text, created_at: timestamp },
  run_changes: CHANGES,
  deciders: { run: uuid, task: bigint, approvers: nullable(textArray), allows_self: boolean },
  rejected_starts: { run: uuid, variables: json },
  pruned_runs: { key: uuid },
};
