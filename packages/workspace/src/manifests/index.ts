export { type Dashboard, PREFLIGHT_CHECKS } from './dashboards.ts';
export { ANY, type LedgerSchema } from './ledger-schema.ts';
export type { System } from './map.ts';
export { checkManifests, listFolders, type Manifest, readLedgerSchema, readManifest } from './read.ts';
