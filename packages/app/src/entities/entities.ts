import { formatKref, isPrintable, parseKref, tidySpace } from '@stepwell/language';
import * as store from '@stepwell/store';
import { NotFound } from '../not-found.ts';

export interface EntityView {
  /** Orders the list, and is its cursor. */
  readonly id: number;
  readonly kref: string;
  readonly space: string;
  readonly name: string;
  readonly kind: string;
  readonly revisions: number;
  readonly createdAt: string;
  readonly updatedAt: string;
  readonly deprecatedAt: string | null;
}

export interface RevisionView {
  readonly kref: string;
  readonly number: number;
  readonly tags: readonly string[];
  /** The id of the run that published it. */
  readonly run: string;
  readonly createdAt: string;
  readonly artifact: { readonly kref: string; readonly name: string; readonly bytes: number };
}

type Metadata = Readonly<Record<string, string>>;

export interface EntityDetails extends EntityView {
  readonly deprecationReason: string | null;
  readonly metadata: Metadata;
  /** The one that the kref names, or else the newest. */
  readonly revision: RevisionView & { readonly metadata: Metadata; readonly artifactMetadata: Metadata };
}

interface EntityFilter {
  readonly kind?: string;
  /** With its sub-spaces. */
  readonly space?: string;
}

function toEntityView(row: store.EntitySummary): EntityView {
  const { id, space, name, kind } = row;
  return {
    ...{ id, kref: formatKref(row), space, name, kind },
    revisions: row.last_revision,
    createdAt: row.created_at.toISOString(),
    updatedAt: row.updated_at.toISOString(),
    deprecatedAt: row.deprecated_at?.toISOString() ?? null,
  };
}

function toRevisionView(entity: store.EntityKey, row: store.RevisionSummary): RevisionView {
  const { number, tags, run, artifact_name: name } = row;
  const address = { ...entity, revision: number };
  return {
    ...{ kref: formatKref(address), number, tags, run },
    createdAt: row.created_at.toISOString(),
    artifact: { kref: formatKref({ ...address, artifact: name }), name, bytes: row.artifact_bytes },
  };
}

async function find(db: store.Db, kref: string): Promise<{ entity: store.EntityRow; revision: store.Revision }> {
  const address = parseKref(kref);
  const entity = address && (await store.findEntity(db, address));
  const revision = entity && (await store.findRevision(db, entity.id, address.revision ?? entity.last_revision));
  if (revision && [undefined, revision.artifact_name].includes(address.artifact)) return { entity, revision };
  throw new NotFound(
    address ? `There is nothing at ${kref}.` : `"${kref}" is not a kref, such as kref://space/name.kind.`,
  );
}

/** Reads entities. Every argument and result is plain JSON. */
export class Entities {
  constructor(private readonly db: store.Db) {}

  /** Newest first. `before` is the id of the last entity of the page before. */
  async list({ kind, space = '' }: EntityFilter, before: number | null, limit: number): Promise<EntityView[]> {
    if (!isPrintable(`${kind} ${space}`)) return [];
    const filter = { kind, space: tidySpace(space) || undefined, before: before ?? undefined, limit };
    return (await store.listEntities(this.db, filter)).map(toEntityView);
  }

  async get(kref: string): Promise<EntityDetails> {
    const { entity, revision } = await find(this.db, kref);
    return {
      ...toEntityView(entity),
      deprecationReason: JSON.parse(entity.deprecation ?? 'null'),
      metadata: JSON.parse(entity.metadata),
      revision: {
        ...toRevisionView(entity, revision),
        metadata: JSON.parse(revision.metadata),
        artifactMetadata: JSON.parse(revision.artifact_metadata),
      },
    };
  }

  /** Newest first. `before` is the number of the last revision of the page before. */
  async revisions(kref: string, before: number | null, limit: number): Promise<RevisionView[]> {
    const { entity } = await find(this.db, kref);
    const from = before === null ? entity.last_revision : before - 1;
    return (await store.listRevisions(this.db, entity.id, from, limit)).map((row) => toRevisionView(entity, row));
  }

  async artifact(kref: string): Promise<{ name: string; base64: string }> {
    const { entity, revision } = await find(this.db, kref);
    const content = await store.readArtifact(this.db, entity.id, revision.number);
    return { name: revision.artifact_name, base64: Buffer.from(content).toString('base64') };
  }
}
