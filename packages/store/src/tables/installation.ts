import type { Generated } from 'kysely';
import type { Json } from './json.ts';

export interface DefinitionRow {
  hash: string;
  file: Json;
  source: Json;
  program: Json;
}

/** Each may do all that those before it may. */
export const TOKEN_ROLES = ['read', 'run', 'admin'] as const;
export type TokenRole = (typeof TOKEN_ROLES)[number];

export interface TokenRow {
  name: string;
  hash: string;
  role: TokenRole;
  created_at: Date;
}

export type Role = 'worker' | 'scheduler';

interface ProcessesTable {
  id: string;
  role: Role;
  host: string;
  pid: number;
  queues: string[];
  started_at: Generated<Date>;
  heartbeat_at: Generated<Date>;
}

/** A value in the installation's store. */
export interface DocumentRow {
  collection: string;
  key: string;
  created_at: Date;
  updated_at: Date;
  data: Json;
}

export interface InstallationTables {
  'stepwell.installation': { id: string };
  'stepwell.seal_key': { key: string };
  'stepwell.definitions': DefinitionRow;
  'stepwell.workflows': { name: string; definition: string; layer: string | null };
  'stepwell.tokens': Omit<TokenRow, 'created_at'> & { created_at: Generated<Date> };
  'stepwell.processes': ProcessesTable;
  'stepwell.documents': DocumentRow;
}
