import * as store from '@stepwell/store';
import type { Asker } from '../access/actors.ts';
import { NotFound } from '../not-found.ts';
import { type Row, withItem } from './change.ts';
import { redeliver } from './enqueue.ts';
import { applyMove } from './items.ts';
import { type Ledger, TrackingError } from './ledger.ts';
import { cancel, deadLetter, type Move, retry } from './moves.ts';
import { type PlacedItem, withQueueEntries } from './reading.ts';
import { rulesOf } from './rules.ts';

const MOVES = { retry: () => retry({}), cancel, 'dead-letter': deadLetter };

export const MAX_BULK_ITEMS = 1000;
export type BulkAction = keyof typeof MOVES;

export interface BulkRequest {
  /** The query counts only without ids. */
  readonly ids?: readonly string[];
  readonly query?: store.TrackedItemFilter;
  readonly maxItems: number;
  readonly reason?: string;
}

export interface BulkReport {
  readonly requested: number;
  readonly matched: number;
  readonly succeeded: number;
  readonly failed: number;
  /** Retried items that came through no queue, and so run only when a script claims them. */
  readonly ledgerOnly: number;
  readonly items: readonly PlacedItem[];
  readonly errors: readonly { itemId: string; itemKey: string | null; workflowName: string | null; error: string }[];
}

/** Each item changes in a transaction of its own, with its queue entry, and once for each idempotency key. */
export async function changeItems(
  ledger: Ledger,
  { actor, id: requestId }: Asker,
  action: BulkAction,
  { ids, query = {}, maxItems, reason }: BulkRequest,
): Promise<BulkReport> {
  const { db, notices } = ledger.engine;
  const asked = ids ?? (await store.listTrackedItems(db, query, { limit: maxItems })).map(({ id }) => id);
  const [check, idempotencyKey] = [rulesOf(ledger), `${action}:${requestId}`];
  const move: Move = (item, now) => {
    const { changes, event } = MOVES[action]({ reason })(item, now);
    return { changes, event: { ...event, idempotencyKey, message: reason, metadata: { by: actor } } };
  };
  const done: Row[] = [];
  const errors: BulkReport['errors'][number][] = [];
  for (const id of [...new Set(asked)].slice(0, maxItems)) {
    let found: Row | undefined;
    try {
      const item = await withItem(ledger, { id }, async (transaction, before, now) => {
        found = before;
        if (await store.findTrackedEvent(transaction, id, idempotencyKey)) return before;
        const [after] = (await applyMove(transaction, check, [before], move, now)) as [Row];
        await (action === 'retry' ? redeliver : store.withdrawQueueEntry)(transaction, after);
        return after;
      });
      done.push(item);
    } catch (error) {
      if (!(error instanceof TrackingError || error instanceof NotFound)) throw error;
      errors.push({
        itemId: id,
        itemKey: found?.key ?? null,
        workflowName: found?.workflow ?? null,
        error: error.message,
      });
    }
  }
  if (action === 'retry') await notices.send(['queues']);
  return {
    requested: asked.length,
    matched: done.length + errors.filter(({ itemKey }) => itemKey !== null).length,
    succeeded: done.length,
    failed: errors.length,
    ledgerOnly: action === 'retry' ? done.filter(({ queue }) => queue === null).length : 0,
    items: await withQueueEntries(db, done),
    errors,
  };
}
