import type { Generated } from 'kysely';
import type { Json } from './json.ts';

export interface EntityRow {
  id: number;
  space: string;
  kind: string;
  name: string;
  last_revision: number;
  created_at: Date;
  updated_at: Date;
  deprecated_at: Date | null;
  /** The reason. */
  deprecation: Json | null;
  metadata: Json;
}

/** It never changes. Its artifact is either text or binary. */
export interface RevisionRow {
  entity: number;
  number: number;
  created_at: Date;
  /** The id of the run that published it. */
  run: string;
  metadata: Json;
  artifact_name: string;
  artifact_bytes: number;
  artifact_metadata: Json;
  artifact_text: Json | null;
  artifact_binary: Buffer | null;
}

/** Repeats what a search asks of the entity, so that one index answers it. */
interface EntityTagsTable {
  entity: number;
  tag: string;
  revision: number;
  /** Grows each time that any tag is applied. */
  turn: Generated<number>;
  /** The entity is not deprecated. */
  is_live: boolean;
  kind: string;
  /** The space, with a slash at its end. */
  path: string;
  name: string;
  full_name: Generated<string>;
}

export interface EntityTables {
  'stepwell.entities': Omit<EntityRow, 'id'> & { id: Generated<number> };
  'stepwell.revisions': RevisionRow;
  'stepwell.entity_tags': EntityTagsTable;
}
