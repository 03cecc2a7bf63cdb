import { LAYERS_LOCK, SILENT_MS } from '@stepwell/engine';
import { shorten, withSuggestion } from '@stepwell/expressions';
import type { Folder } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { readFolders } from '@stepwell/workspace';
import type { Installation } from '../context.ts';
import { NotFound } from '../errors.ts';

/** The folders on disk count unless a fleet's scheduler is publishing its own, so that a switch needs no `serve` before it. */
export async function listFolders({ engine, workspace }: Installation, db = engine.db): Promise<Folder[]> {
  const isPublishing = async (): Promise<boolean> =>
    (await store.listLiveProcesses(db, SILENT_MS)).some(({ role }) => role === 'scheduler');
  const onDisk = readFolders(workspace);
  if (onDisk && (engine.database.isEmbedded || !(await isPublishing()))) return onDisk;
  return (await store.listFolders(db)).map(({ folder }): Folder => JSON.parse(folder));
}

function findEnabled(folders: readonly Folder[], wanted: string): string {
  const found =
    folders.find(({ name }) => name === wanted) ??
    folders.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  const names = folders.map(({ name }) => name);
  if (!found)
    throw new NotFound(withSuggestion(`There is no workflow folder "${shorten(wanted, 200)}"`, wanted, names));
  if (!found.enabled) throw new Refusal(`${found.name} is disabled in its workflow.json.`);
  return found.name;
}

/** The part of a switch that is a transaction. With `from`, it is refused unless that is the active folder. */
export async function activateFolder(
  db: store.Db,
  installation: Installation,
  { name, from }: { name: string | null; from?: string },
): Promise<void> {
  await store.lockNames(db, [LAYERS_LOCK]);
  const [active, wanted] = [await store.readActiveLayer(db), name?.trim()];
  if (from !== undefined && from.toLowerCase() !== (active ?? '').toLowerCase())
    throw new Refusal(`Nothing was switched, since ${active ?? 'no folder'} is active now.`);
  await store.switchLayer(db, wanted ? findEnabled(await listFolders(installation, db), wanted) : null);
}

/** Makes a folder the active one for the whole fleet, or none where the name is empty. */
export async function switchFolder(installation: Installation, name: string | null): Promise<void> {
  const { db, notices } = installation.engine;
  await db.transaction().execute((transaction) => activateFolder(transaction, installation, { name }));
  await notices.send(['queues']);
}
