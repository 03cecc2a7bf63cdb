import type { Definition, Engine } from '@stepwell/engine';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { Asker } from '../access/callers.ts';
import type { Stored } from './begin.ts';

/** One round of a bulk action. Its asker's id is the bulk action's, so acting on a run twice counts once. */
export interface Round<Request = object, Kept = Definition> {
  readonly engine: Engine;
  readonly asker: Asker;
  readonly request: Stored & Request;
  readonly definition: Kept | undefined;
}

/** Undoes the work on an entry, and ends the round. */
export class RoundOver extends Refusal {}

/**
 * Records an outcome in the transaction that acts on the entries, so that the two cannot differ after a crash, and nothing
 * is done once a stop has returned.
 */
export async function settleWithWork(
  db: store.Db,
  entries: readonly store.BulkEntry[],
  settlement: store.Settlement,
): Promise<void> {
  const isOpen =
    (await store.holdBulk(db, entries[0]?.bulk ?? '')) && (await store.settleEntries(db, entries, settlement));
  if (!isOpen) throw new RoundOver();
}
