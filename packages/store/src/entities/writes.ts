import { sql } from 'kysely';
import type { Db, EntityRow, Json, RevisionRow } from '../tables/index.ts';

// Whoever calls these holds the entity's lock.

/** Makes the entity, or brings it up to date and out of deprecation. Gives its id. */
export async function saveEntity(
  db: Db,
  entity: Pick<EntityRow, 'space' | 'kind' | 'name' | 'last_revision' | 'updated_at' | 'metadata'>,
): Promise<number> {
  const { last_revision, updated_at, metadata } = entity;
  const changes = { last_revision, updated_at, metadata, deprecated_at: null, deprecation: null };
  const saved = db
    .insertInto('stepwell.entities')
    .values({ ...entity, created_at: updated_at })
    .onConflict((conflict) => conflict.columns(['kind', 'space', 'name']).doUpdateSet(changes));
  return (await saved.returning('id').executeTakeFirstOrThrow()).id;
}

export async function addRevision(db: Db, revision: RevisionRow): Promise<void> {
  await db.insertInto('stepwell.revisions').values(revision).execute();
}

/** Moves each tag from whichever revision had it. */
export async function applyTags(db: Db, entity: number, revision: number, tags: readonly string[]): Promise<void> {
  await sql`
    insert into stepwell.entity_tags (entity, tag, revision, is_live, kind, path, name)
    select id, unnest(${[...new Set(tags)]}::text[]), ${revision}::integer, deprecated_at is null, kind, space || '/', name
    from stepwell.entities where id = ${entity}
    on conflict (entity, tag) do update set revision = excluded.revision, turn = default`.execute(db);
}

export async function removeTag(db: Db, entity: number, tag: string): Promise<void> {
  await db.deleteFrom('stepwell.entity_tags').where('entity', '=', entity).where('tag', '=', tag).execute();
}

export async function setTagsLive(db: Db, entity: number, is_live: boolean): Promise<void> {
  await db.updateTable('stepwell.entity_tags').set({ is_live }).where('entity', '=', entity).execute();
}

export async function deprecateEntity(db: Db, id: number, deprecated_at: Date, deprecation: Json): Promise<void> {
  await db.updateTable('stepwell.entities').set({ deprecated_at, deprecation }).where('id', '=', id).execute();
  await setTagsLive(db, id, false);
}
