import { type RawBuilder, sql } from 'kysely';
import type { Db, EntityRow, Json, RevisionRow } from '../tables/index.ts';

export type EntityKey = Pick<EntityRow, 'space' | 'kind' | 'name'>;
export type EntitySummary = Omit<EntityRow, 'metadata' | 'deprecation'>;
export type RevisionSummary = Pick<
  RevisionRow,
  'number' | 'created_at' | 'run' | 'artifact_name' | 'artifact_bytes'
> & {
  tags: string[];
};
export type Revision = RevisionSummary & Pick<RevisionRow, 'metadata' | 'artifact_metadata'>;

const SUMMARY = sql`
  revision.number, revision.created_at, revision.run, revision.artifact_name, revision.artifact_bytes, array(
    select tag from stepwell.entity_tags as held where (held.entity, held.revision) = (revision.entity, revision.number)
    order by tag
  ) as tags`;

const startingWith = (prefix: string): string => `${prefix.replace(/[\\%_]/g, '\\$&')}%`;

export async function findEntity(db: Db, { space, kind, name }: EntityKey): Promise<EntityRow | undefined> {
  const entities = db.selectFrom('stepwell.entities').selectAll();
  return entities.where('kind', '=', kind).where('space', '=', space).where('name', '=', name).executeTakeFirst();
}

/** Newest first. `space` takes in its sub-spaces, and `before` is the id of the last entity of the page before. */
export async function listEntities(
  db: Db,
  { kind, space, before, limit }: { kind?: string; space?: string; before?: number; limit: number },
): Promise<EntitySummary[]> {
  let query = db
    .selectFrom('stepwell.entities')
    .select(['id', 'space', 'kind', 'name', 'last_revision', 'created_at', 'updated_at', 'deprecated_at']);
  if (kind !== undefined) query = query.where('kind', '=', kind);
  if (space !== undefined) query = query.where(sql`space || '/'`, 'like', startingWith(`${space}/`));
  if (before !== undefined) query = query.where('id', '<', before);
  return query.orderBy('id', 'desc').limit(limit).execute();
}

/** Newest first, from the one numbered `from`. */
export async function listRevisions(db: Db, entity: number, from: number, limit: number): Promise<RevisionSummary[]> {
  const { rows } = await sql<RevisionSummary>`
    select ${SUMMARY} from stepwell.revisions as revision where entity = ${entity} and number <= ${from}
    order by number desc limit ${limit}`.execute(db);
  return rows;
}

export async function findRevision(db: Db, entity: number, number: number): Promise<Revision | undefined> {
  const { rows } = await sql<Revision>`
    select ${SUMMARY}, metadata, artifact_metadata from stepwell.revisions as revision
    where entity = ${entity} and number = ${number}`.execute(db);
  return rows[0];
}

export async function readArtifact(db: Db, entity: number, number: number): Promise<string | Buffer> {
  const { artifact_text, artifact_binary } = await db
    .selectFrom('stepwell.revisions')
    .select(['artifact_text', 'artifact_binary'])
    .where('entity', '=', entity)
    .where('number', '=', number)
    .executeTakeFirstOrThrow();
  return artifact_binary ?? JSON.parse(artifact_text ?? '""');
}

/** The number of the revision that has the tag. */
export async function findTagHolder(db: Db, entity: number, tag: string): Promise<number | undefined> {
  const tags = db.selectFrom('stepwell.entity_tags').select('revision');
  return (await tags.where('entity', '=', entity).where('tag', '=', tag).executeTakeFirst())?.revision;
}

export interface TagSearch {
  /** With its sub-spaces. */
  readonly space: string;
  readonly kind: string;
  readonly tag: string;
  /** For the name, or for `name.kind`. */
  readonly name?: { readonly regex: string; readonly prefix: string };
}

export type Tagged = Revision & EntityKey & { entity: number; item_metadata: Json };

function tagged({ space, kind, tag, name }: TagSearch, limit: number): RawBuilder<unknown> {
  const isNamed = name
    ? sql`full_name like ${startingWith(name.prefix)} and (name ~ ${name.regex} or full_name ~ ${name.regex})`
    : sql`true`;
  return sql`(
      select entity, revision, turn from stepwell.entity_tags
      where is_live and kind = ${kind} and tag = ${tag} and path like ${startingWith(`${space}/`)} and ${isNamed}
      order by turn desc limit ${limit}
    ) as found
    join stepwell.entities as item on item.id = found.entity
    join stepwell.revisions as revision on (revision.entity, revision.number) = (found.entity, found.revision)`;
}

/** The `limit` revisions that got the tag last, in the order in which they got it. Deprecated entities are left out. */
export async function listTagged(db: Db, search: TagSearch, limit: number): Promise<Tagged[]> {
  const { rows } = await sql<Tagged>`
    select ${SUMMARY}, revision.metadata, artifact_metadata, found.entity, space, kind, name, item.metadata as item_metadata
    from ${tagged(search, limit)} order by turn`.execute(db);
  return rows;
}

/** The bytes of metadata that `listTagged` would read, plus `overhead` for each row. */
export async function measureTagged(db: Db, search: TagSearch, limit: number, overhead: number): Promise<number> {
  const { rows } = await sql<{ bytes: number | null }>`
    select sum(
      ${overhead}::integer + octet_length(item.metadata::text) + octet_length(revision.metadata::text) + octet_length(artifact_metadata::text)
    ) as bytes from ${tagged(search, limit)}`.execute(db);
  return rows[0]?.bytes ?? 0;
}
