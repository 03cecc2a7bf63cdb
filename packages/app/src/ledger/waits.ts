import * as store from '@stepwell/store';
import { nameOf } from './item-names.ts';

interface ItemWait {
  readonly item: number | undefined;
  /** The item itself, or a branch inside it that is no item. */
  readonly branch: number;
  readonly kind: 'approval' | 'signal';
}

/** What these items, and any that share their names, wait for. */
export async function readWaits(db: store.Db, run: string, items: readonly store.ItemSummary[]): Promise<ItemWait[]> {
  const names = items.filter(({ state }) => state === 'running').map(nameOf);
  const waits = names.length > 0 ? await store.listWaitingBranches(db, run, names) : [];
  if (waits.length === 0) return [];
  const around = await store.findItemsAround(
    db,
    run,
    waits.map(({ item_id }) => item_id),
  );
  return waits.map(({ item_id: branch, kind }) => ({ item: around.get(branch)?.id, branch, kind }));
}

export async function waitingBranchesOf(db: store.Db, run: string, id: number): Promise<number[]> {
  const waits = await readWaits(db, run, await store.listItems(db, run, {}, id - 1, 1));
  return waits.flatMap(({ item, branch }) => (item === id ? branch : []));
}
