import type { EntityView, RevisionView } from '@stepwell/contract';
import { formatKref, isPrintable, parseKref, tidySpace } from '@stepwell/language';
import * as store from '@stepwell/store';
import type { Handlers } from '../context.ts';
import { NotFound } from '../errors.ts';
import { asDownload } from '../files/download.ts';
import { onePage, page } from '../pages.ts';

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

export const ENTITIES = {
  async 'entities.list'({ kind, space = '', cursor, limit }, { engine }) {
    if (!isPrintable(`${kind} ${space}`)) return onePage([]);
    const filter = { kind, space: tidySpace(space) || undefined, before: cursor, limit: limit + 1 };
    return page((await store.listEntities(engine.db, filter)).map(toEntityView), limit, ({ id }) => id);
  },

  async 'entities.get'({ kref }, { engine }) {
    const { entity, revision } = await find(engine.db, kref);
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
  },

  async 'entities.revisions'({ kref, cursor, limit }, { engine }) {
    const { entity } = await find(engine.db, kref);
    const rows = await store.listRevisions(
      engine.db,
      entity.id,
      cursor === undefined ? entity.last_revision : cursor - 1,
      limit + 1,
    );
    return page(
      rows.map((row) => toRevisionView(entity, row)),
      limit,
      ({ number }) => number,
    );
  },

  async 'entities.artifact'({ kref }, { engine, reply }) {
    const { entity, revision } = await find(engine.db, kref);
    reply.headers = { ...asDownload(revision.artifact_name), 'content-length': String(revision.artifact_bytes) };
    return [await store.readArtifact(engine.db, entity.id, revision.number)];
  },
} satisfies Handlers;
