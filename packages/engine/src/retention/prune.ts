import * as store from '@stepwell/store';
import type { Engine } from '../engine.ts';
import { listOrphanedFolders, pruneFolders } from './folders.ts';
import { previewTrim, trim } from './trim.ts';

/** What pruning counts, and what people call each. */
export const PRUNED_KINDS = {
  runs: 'Runs',
  history: 'Step records',
  logs: 'Log lines',
  items: 'Items',
  files: 'Files',
  trackedRuns: 'Tracked runs',
  trackedItems: 'Tracked items',
  receipts: 'Event receipts',
  definitions: 'Unused definitions',
  folders: 'Run folders',
} as const;

export type PruneCounts = Record<keyof typeof PRUNED_KINDS, number>;

/** Each step is one bounded batch, and tells what it counted. Stopping between two leaves nothing broken. */
export type Batches = AsyncGenerator<Partial<PruneCounts>>;

/** By the database's clock, which is the one that runs end by. */
export async function scopeOf({ db }: Engine, olderThanMs: number, workflow?: string): Promise<store.PruneScope> {
  return { before: new Date((await store.readClock(db)).getTime() - olderThanMs), workflow };
}

export async function* previewPrune(engine: Engine, dataDir: string, scope: store.PruneScope): Batches {
  const { db } = engine;
  for await (const roots of store.listOldRoots(db, scope))
    yield await store.countFamilies(db, await store.choosePrunable(db, scope, roots));
  yield* previewTrim(engine, scope);
  yield await store.countOldTracked(db, scope);
  yield { files: await store.countOldBlobs(db, scope) };
  if (scope.workflow === undefined) yield await store.countOldShared(db, scope);
  for await (const _ of listOrphanedFolders(engine, dataDir, scope, true)) yield { folders: 1 };
}

/** Any number of processes can do this at once. */
export async function* prune(engine: Engine, dataDir: string, scope: store.PruneScope): Batches {
  const { db } = engine;
  await store.markUsedBlobs(db);
  yield* store.sweepPruned(db);
  for await (const roots of store.listOldRoots(db, scope)) {
    // Asked first without a lock, so that no run at work is held up.
    const chosen = await store.choosePrunable(db, scope, roots);
    if (chosen.length === 0) continue;
    yield { runs: await store.pruneRoots(db, scope, chosen) };
    yield* store.sweepPruned(db);
  }
  yield* trim(engine, scope);
  yield* store.pruneTracked(db, scope);
  yield* store.pruneBlobs(db, scope);
  if (scope.workflow === undefined) yield* store.pruneShared(db, scope);
  yield* pruneFolders(engine, dataDir, scope);
}

/** Works through the batches, or until `shouldStop`. That is asked only after progress, so every call gets further. */
export async function addUp(
  batches: Batches,
  shouldStop = (): boolean => false,
): Promise<{ counts: PruneCounts; hasMore: boolean }> {
  const counts = Object.fromEntries(Object.keys(PRUNED_KINDS).map((kind) => [kind, 0])) as PruneCounts;
  for await (const batch of batches) {
    const counted = Object.entries(batch);
    for (const [kind, count] of counted) if (kind in counts) counts[kind as keyof PruneCounts] += count;
    if (counted.some(([, count]) => count > 0) && shouldStop()) return { counts, hasMore: true };
  }
  return { counts, hasMore: false };
}
