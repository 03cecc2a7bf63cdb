import type { Kysely } from 'kysely';
import { BLOB_TABLES } from './blobs.ts';
import { BULK_TABLES } from './bulks.ts';
import type { KyselyTable } from './columns.ts';
import { DOCUMENT_TABLES } from './documents.ts';
import { ENTITY_TABLES } from './entities.ts';
import { HISTORY_TABLES } from './history.ts';
import { INSTALLATION_TABLES } from './installation.ts';
import { ITEM_TABLES } from './items.ts';
import { LIMIT_TABLES } from './limits.ts';
import { QUEUE_TABLES } from './queues.ts';
import { RUN_TABLES } from './runs.ts';
import { SHAPING_TABLES } from './shaping.ts';
import { SIGN_IN_TABLES } from './sign-ins.ts';
import { TASK_TABLES } from './tasks.ts';
import { TRACKING_TABLES } from './tracking.ts';
import { TRIGGER_TABLES } from './triggers.ts';
import { WORKFLOW_TABLES } from './workflows.ts';

export * from './blobs.ts';
export * from './bulks.ts';
export type { Json } from './columns.ts';
export * from './documents.ts';
export * from './entities.ts';
export * from './history.ts';
export * from './installation.ts';
export * from './items.ts';
export * from './limits.ts';
export * from './queues.ts';
export * from './runs.ts';
export * from './shaping.ts';
export * from './sign-ins.ts';
export * from './tasks.ts';
export * from './tracking.ts';
export * from './triggers.ts';
export * from './workflows.ts';

/** Every table of the schema `stepwell`. A test compares them with a migrated database. */
export const TABLES = {
  ...BLOB_TABLES,
  ...BULK_TABLES,
  ...DOCUMENT_TABLES,
  ...ENTITY_TABLES,
  ...HISTORY_TABLES,
  ...INSTALLATION_TABLES,
  ...ITEM_TABLES,
  ...LIMIT_TABLES,
  ...QUEUE_TABLES,
  ...RUN_TABLES,
  ...SHAPING_TABLES,
  ...SIGN_IN_TABLES,
  ...TASK_TABLES,
  ...TRACKING_TABLES,
  ...TRIGGER_TABLES,
  ...WORKFLOW_TABLES,
};

export type TableName = keyof typeof TABLES;
export type Tables = { [Name in TableName as `stepwell.${Name}`]: KyselyTable<(typeof TABLES)[Name]> };

/** The database, or one transaction in it. */
export type Db = Kysely<Tables>;
