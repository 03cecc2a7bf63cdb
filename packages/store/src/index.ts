export * from './access/tokens.ts';
export * from './blobs/blobs.ts';
export * from './checkpoint/index.ts';
export { checkWritable, type Database } from './connection/database.ts';
export { DatabaseUnavailable, isTakenRunId, Superseded } from './connection/errors.ts';
export * from './documents/documents.ts';
export * from './documents/search.ts';
export * from './entities/entities.ts';
export * from './entities/writes.ts';
export * from './fleet/gauges.ts';
export * from './fleet/processes.ts';
export * from './ledger/attention.ts';
export * from './ledger/item-writes.ts';
export * from './ledger/items.ts';
export * from './limits/locks.ts';
export * from './limits/rate-limits.ts';
export * from './limits/slots.ts';
export * from './limits/throttles.ts';
export { SCHEMA_VERSION } from './migrations/migrate.ts';
export { openPostgres } from './postgres/postgres.ts';
export * from './queues/index.ts';
export * from './replay/index.ts';
export * from './retention/index.ts';
export * from './runs/deciders.ts';
export * from './runs/decisions.ts';
export * from './runs/history.ts';
export * from './runs/logs.ts';
export * from './runs/rejected-starts.ts';
export * from './runs/runs.ts';
export * from './runs/signals.ts';
export * from './sql/server.ts';
export * from './sql/snapshot.ts';
export type * from './tables/index.ts';
export {
  ITEM_STATES,
  QUEUE_ITEM_STATES,
  RUN_STATUSES,
  STRATEGIES,
  TOKEN_ROLES,
  TRACKED_RUN_STATUSES,
} from './tables/index.ts';
export * from './tasks/backlog.ts';
export * from './tasks/of-a-run.ts';
export * from './tasks/tasks.ts';
export * from './tasks/vacuum.ts';
export * from './tracking/index.ts';
export * from './transfer/index.ts';
export * from './triggers/events.ts';
export * from './triggers/held-events.ts';
export * from './triggers/triggers.ts';
export * from './workflows/definitions.ts';
export * from './workflows/layers.ts';
