import { sql } from 'kysely';
import { insertRows } from '../sql/rows.ts';
import { type Db, type FileRow, type FolderRow, TABLES } from '../tables/index.ts';

/** The row belongs to the workspace's root or to the active layer. */
export const IN_FORCE = sql<boolean>`(layer is null or layer = (select name from stepwell.active_layer))`;

export async function listFiles(db: Db): Promise<FileRow[]> {
  return db.selectFrom('stepwell.files').selectAll().orderBy('path').execute();
}

/** The root's files of this kind, and then the active layer's. */
export async function listFilesInForce(db: Db, kind: string): Promise<FileRow[]> {
  const files = db.selectFrom('stepwell.files').selectAll().where('kind', '=', kind).where(IN_FORCE);
  return files
    .orderBy('layer', (order) => order.nullsFirst())
    .orderBy('path')
    .execute();
}

export async function listFolders(db: Db): Promise<FolderRow[]> {
  return db.selectFrom('stepwell.folders').selectAll().orderBy('name').execute();
}

export async function replaceFiles(db: Db, files: readonly FileRow[], folders: readonly FolderRow[]): Promise<void> {
  await sql`with emptied as (delete from stepwell.files) delete from stepwell.folders`.execute(db);
  await sql`
    with files as (${insertRows('files', TABLES.files, files)})
    ${insertRows('folders', TABLES.folders, folders)}`.execute(db);
}

/** Notes when the layer became active, since its triggers pass over all that came before. */
export async function switchLayer(db: Db, name: string | null): Promise<void> {
  const switched = db.updateTable('stepwell.active_layer').set({ since: sql`clock_timestamp()` });
  await switched.where('name', 'is distinct from', name).execute();
  await setActiveLayer(db, name);
}

/** The folder of this workflow, where it has one that is not active. */
export async function findInactiveLayer(db: Db, workflow: string): Promise<string | undefined> {
  const named = db.selectFrom('stepwell.workflows').select('layer').where('name', '=', workflow);
  return (await named.where(IN_FORCE, 'is not', true).executeTakeFirst())?.layer ?? undefined;
}

export async function readActiveLayer(db: Db): Promise<string | null> {
  return (await db.selectFrom('stepwell.active_layer').select('name').executeTakeFirst())?.name ?? null;
}

/** A switch waits for this transaction, so that no item starts under a layer that is no longer active. */
export async function holdActiveLayer(db: Db): Promise<void> {
  await db.selectFrom('stepwell.active_layer').select('name').forShare().execute();
}

/** The layer's pools start, also those that were stopped. Send the notice `queues` after the commit. */
export async function setActiveLayer(db: Db, name: string | null): Promise<void> {
  await sql`
    with restarted as (update stepwell.pools set is_stopped = false where is_stopped and layer = ${name})
    update stepwell.active_layer set name = ${name}`.execute(db);
}
