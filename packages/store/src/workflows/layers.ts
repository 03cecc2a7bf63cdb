import { sql } from 'kysely';
import { insertRows } from '../sql/rows.ts';
import { type Db, type FileRow, type FolderRow, TABLES } from '../tables/index.ts';

export const IN_FORCE = sql`(layer is null or layer = (select name from stepwell.active_layer))`;

export async function listFiles(db: Db): Promise<FileRow[]> {
  return (await sql<FileRow>`select * from stepwell.files order by path`.execute(db)).rows;
}

/** The root's, and then the active folder's. */
export async function listFilesInForce(db: Db, kind: string): Promise<FileRow[]> {
  const query = sql<FileRow>`
    select * from stepwell.files where kind = ${kind} and ${IN_FORCE} order by layer nulls first, path`;
  return (await query.execute(db)).rows;
}

export async function listFolders(db: Db): Promise<FolderRow[]> {
  return (await sql<FolderRow>`select * from stepwell.folders order by name`.execute(db)).rows;
}

export async function replaceFiles(db: Db, files: readonly FileRow[], folders: readonly FolderRow[]): Promise<void> {
  await sql`with emptied as (delete from stepwell.files) delete from stepwell.folders`.execute(db);
  await sql`
    with files as (${insertRows('files', TABLES.files, files)})
    ${insertRows('folders', TABLES.folders, folders)}`.execute(db);
}

/** Notes when the layer became active, since its triggers pass over all that came before. */
export async function switchLayer(db: Db, name: string | null): Promise<void> {
  await sql`update stepwell.active_layer set since = clock_timestamp() where name is distinct from ${name}`.execute(db);
  await setActiveLayer(db, name);
}

/** The folder of this workflow, where it has one that is not active. */
export async function findInactiveLayer(db: Db, workflow: string): Promise<string | undefined> {
  const query = sql<{ layer: string }>`
    select layer from stepwell.workflows where name = ${workflow} and ${IN_FORCE} is not true`;
  return (await query.execute(db)).rows[0]?.layer;
}

export async function readActiveLayer(db: Db): Promise<string | null> {
  const { rows } = await sql<{ name: string | null }>`select name from stepwell.active_layer`.execute(db);
  return rows[0]?.name ?? null;
}

/** A switch waits for this transaction, so that no item starts under a layer that is no longer active. */
export async function holdActiveLayer(db: Db): Promise<void> {
  await sql`select from stepwell.active_layer for share`.execute(db);
}

/** The layer's pools start, also those that were stopped. Send the notice `queues` after the commit. */
export async function setActiveLayer(db: Db, name: string | null): Promise<void> {
  await sql`
    with restarted as (update stepwell.pools set is_stopped = false where is_stopped and layer = ${name})
    update stepwell.active_layer set name = ${name}`.execute(db);
}
