import type { TableName } from '../tables/index.ts';

/** Tables whose rows go with the run in their column `run`. */
export const OF_A_RUN = [
  'history',
  'notes',
  'logs',
  'trims',
  'trimmed_totals',
  'items',
  'item_totals',
  'run_changes',
  'kept_variables',
  'decisions',
  'deciders',
  'signals',
  'tasks',
  'progress',
  'slots',
  'locks',
  'blob_uses',
  'run_attributes',
  'run_lines',
] as const;

/** Every table is either here or in `KEPT_TABLES`, which a test checks. */
export const PRUNED_TABLES: readonly TableName[] = [
  ...OF_A_RUN,
  'runs',
  'rejected_starts',
  'pruned_runs',
  'definitions',
  'builds',
  'blobs',
  'blob_drafts',
  'blob_chunks',
  'blob_parts',
  'event_receipts',
  'audit',
  'bulks',
  'bulk_entries',
  'tracked_runs',
  'tracked_items',
  'tracked_events',
  'tracked_artifacts',
  'tracked_deliveries',
  'tracked_totals',
];

/** By the reason that pruning leaves them. */
export const KEPT_TABLES: Readonly<Record<string, readonly TableName[]>> = {
  "the user's own data": ['entities', 'revisions', 'entity_tags', 'documents', 'search_documents', 'search_passages'],
  'an old revision can be tagged again, and must not start a workflow twice': ['firings'],
  'a timeout of any age leaves out the pauses since it began': ['workflow_pauses'],
  'work still to do, and dead letters': ['queue_items', 'events', 'gatherings', 'gathered_events'],
  'the scheduler drops its old rows': ['held_events', 'chains', 'throttles', 'processes', 'queue_counts'],
  'each new one drops those that have expired': ['sign_ins', 'bulk_counts', 'receipts'],
  'replaced by each publishing': ['workflows', 'triggers', 'pools', 'files', 'folders'],
  'a row for each name': ['rate_limits', 'queues', 'tokens', 'revoked_tokens', 'pruned_ticks'],
  'of fixed size': ['installation', 'seal_key', 'active_layer', 'migrations'],
};
