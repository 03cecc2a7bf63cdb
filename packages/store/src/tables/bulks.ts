import { BULK_ACTIONS, BULK_OUTCOMES, BULK_STATUSES } from '@stepwell/contract/vocabulary';
import {
  boolean,
  column,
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

const BULK = {
  id: text,
  action: oneOf(BULK_ACTIONS),
  actor: text,
  /** Tells a repeat of the request from another one under the same idempotency key. */
  fingerprint: text,
  request: json,
  /** The whole of a corrected file, or of the workflows to backfill or upgrade to, since pruning drops a definition that no run has. */
  definition: nullable(json),
  workflows: defaulted(textArray),
  total: defaulted(integer),
  status: defaulted(oneOf(BULK_STATUSES)),
  stopped_by: nullable(text),
  /** When its next round is due. Whoever takes a round moves this on, so that no other process takes it too. */
  next_at: defaulted(timestamp),
  created_at: defaulted(timestamp),
  finished_at: nullable(timestamp),
};
export type BulkRow = Row<typeof BULK>;

const ENTRY = {
  bulk: text,
  /** The entries of one family are next to each other, parents first. */
  position: integer,
  /** A tick has these once it has started a run. */
  run: nullable(uuid),
  run_id: nullable(text),
  root: nullable(uuid),
  tick: nullable(timestamp),
  /** Which of the workflow's schedules has that tick. */
  schedule: nullable(integer),
  outcome: nullable(oneOf(BULK_OUTCOMES)),
  message: nullable(json),
  /** Its family was at work when it was last looked at, and so counts against the bulk action's concurrency. */
  is_under_way: defaulted(boolean),
};
export type BulkEntry = Row<typeof ENTRY>;

const COUNT = {
  id: text,
  /** A digest of who counted, and of what. */
  subject: text,
  runs: column<string[]>('uuid[]'),
  /** The hashes of the versions that it would upgrade to, or backfill with. */
  definitions: textArray,
  counted_at: timestamp,
};
export type BulkCount = Omit<Row<typeof COUNT>, 'runs'>;

export const BULK_TABLES = {
  bulk_counts: COUNT,
  bulks: BULK,
  bulk_entries: ENTRY,
  pruned_ticks: { workflow: text, first: timestamp, last: timestamp },
};
