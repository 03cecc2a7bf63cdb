import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { runFolder } from '@stepwell/actions';
import { choosePrunable, listRunNames, type PruneScope } from '@stepwell/store';
import type { Engine } from '../engine.ts';

const FOLDERS_AT_ONCE = 50_000;

/** Links are passed over: they may lead out of the data folder. */
async function* foldersIn(folder: string): AsyncGenerator<string> {
  if (!existsSync(folder)) return;
  for await (const entry of await fs.opendir(folder)) if (entry.isDirectory()) yield path.join(folder, entry.name);
}

async function isOld(folder: string, { before }: PruneScope): Promise<boolean> {
  // Another process may have deleted it. A folder whose age cannot be read is kept.
  const stats = await fs.stat(folder).catch(() => undefined);
  return stats !== undefined && stats.mtime < before;
}

async function* listOld(dataDir: string, scope: PruneScope): AsyncGenerator<Set<string>> {
  const only = scope.workflow && path.dirname(runFolder(dataDir, { workflow: scope.workflow, id: '' }));
  let batch = new Set<string>();
  for await (const parent of foldersIn(path.join(dataDir, 'runs'))) {
    if (only && only !== parent) continue;
    for await (const folder of foldersIn(parent)) {
      if (await isOld(folder, scope)) batch.add(folder);
      if (batch.size < FOLDERS_AT_ONCE) continue;
      yield batch;
      batch = new Set();
    }
  }
  if (batch.size > 0) yield batch;
}

/**
 * This host's old folders whose runs are gone or, for a preview, would go. Going by what the database lacks lets each
 * host tidy up after a prune on any other. A name does not tell its run, and runs can share one, so all runs are asked.
 */
export async function* listOrphanedFolders(
  { db, database }: Engine,
  dataDir: string,
  scope: PruneScope,
  isPreview: boolean,
): AsyncGenerator<string> {
  // The folders may be those of the embedded database's runs, of which a server knows nothing.
  if (!database.isEmbedded && existsSync(path.join(dataDir, 'postgres'))) return;
  for await (const folders of listOld(dataDir, scope)) {
    for await (const page of listRunNames(db)) {
      const owners = page.filter((run) => folders.has(runFolder(dataDir, run)));
      const roots = owners.map(({ root }) => root);
      const going = new Set(isPreview ? await choosePrunable(db, scope, roots) : []);
      for (const run of owners) if (!going.has(run.root)) folders.delete(runFolder(dataDir, run));
    }
    // A new run may have taken the id since.
    for (const folder of folders) if (await isOld(folder, scope)) yield folder;
  }
}

export async function* pruneFolders(
  engine: Engine,
  dataDir: string,
  scope: PruneScope,
): AsyncGenerator<{ folders: number }> {
  for await (const folder of listOrphanedFolders(engine, dataDir, scope, false)) {
    try {
      await fs.rm(folder, { recursive: true, force: true });
      yield { folders: 1 };
    } catch (error) {
      engine.log('warn', `Cannot delete ${folder} (${(error as NodeJS.ErrnoException).code}).`);
    }
  }
}
