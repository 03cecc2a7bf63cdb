import type { Kysely } from 'kysely';
import type { BlobTables } from './blobs.ts';
import type { EntityTables } from './entities.ts';
import type { HistoryTables } from './history.ts';
import type { InstallationTables } from './installation.ts';
import type { ItemTables } from './items.ts';
import type { RunTables } from './runs.ts';
import type { TaskTables } from './tasks.ts';
import type { TrackingTables } from './tracking.ts';
import type { TriggerTables } from './triggers.ts';

export * from './blobs.ts';
export * from './entities.ts';
export * from './history.ts';
export * from './installation.ts';
export * from './items.ts';
export * from './json.ts';
export * from './runs.ts';
export * from './tasks.ts';
export * from './tracking.ts';
export * from './triggers.ts';

export interface Tables
  extends BlobTables,
    EntityTables,
    HistoryTables,
    InstallationTables,
    ItemTables,
    RunTables,
    TaskTables,
    TrackingTables,
    TriggerTables {}

/** The database, or one transaction in it. */
export type Db = Kysely<Tables>;
