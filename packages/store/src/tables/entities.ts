import { bigint, boolean, bytea, defaulted, integer, json, nullable, type Row, text, timestamp } from './columns.ts';

const ENTITY = {
  id: defaulted(bigint),
  space: text,
  kind: text,
  name: text,
  last_revision: integer,
  created_at: timestamp,
  updated_at: timestamp,
  deprecated_at: nullable(timestamp),
  /** Why it was deprecated. */
  deprecation: nullable(json),
  metadata: json,
};
export type EntityRow = Row<typeof ENTITY>;

/** A revision never changes. Its artifact is either text or binary. */
const REVISION = {
  entity: bigint,
  number: integer,
  created_at: timestamp,
  /** The id of the run that published it. */
  run: text,
  metadata: json,
  artifact_name: text,
  artifact_bytes: bigint,
  artifact_metadata: json,
  artifact_text: nullable(json),
  artifact_binary: nullable(bytea),
};
export type RevisionRow = Row<typeof REVISION>;

/** Copies the entity's columns that a search filters by, so that one index answers the search. */
const TAG = {
  entity: bigint,
  tag: text,
  revision: integer,
  /** Grows each time that any tag is applied. */
  turn: defaulted(bigint),
  /** The entity is not deprecated. */
  is_live: boolean,
  kind: text,
  /** The space, with a slash at its end. */
  path: text,
  name: text,
  full_name: defaulted(nullable(text)),
};

export const ENTITY_TABLES = { entities: ENTITY, revisions: REVISION, entity_tags: TAG };
