import type { Parsed, TrackedReport } from '@stepwell/contract';
import * as store from '@stepwell/store';
import type { Context } from '../context.ts';
import { NotFound } from '../errors.ts';
import { countOnce } from '../receipts.ts';
import { TrackingError } from './basics.ts';
import { type Row, withItem } from './change.ts';
import { redeliver } from './enqueue.ts';
import { applyMove } from './items.ts';
import { cancel, deadLetter, type Move, retry } from './moves.ts';
import { withQueueEntries } from './reading.ts';
import { rulesOf } from './rules.ts';

const MOVES = { retry: () => retry({}), cancel, 'dead-letter': deadLetter };

/** A cancelled item loses its dead letter too, since a retry of the queue's dead letters would run it again. */
const WITHDRAWN = { cancel: ['pending', 'dead'], 'dead-letter': ['pending'] } as const;

async function requireMatch(db: store.Db, { id, state, stage }: Row, filter: store.TrackedItemFilter): Promise<void> {
  if (await store.isTrackedMatch(db, id, filter)) return;
  throw new TrackingError('InvalidRequest', `It has changed, and is now ${state} at ${stage}.`);
}

async function requireFree(db: store.Db, item: Row): Promise<void> {
  const holder = await store.findTrackedHolder(db, item);
  if (!holder) return;
  const who = holder.run === null ? 'A script' : `Run ${holder.run}`;
  throw new TrackingError('LeaseMismatch', `${who} is working on it, and would overwrite the change.`);
}

/** Each item changes in a transaction of its own, with its queue entry, and once for each idempotency key. */
export async function changeItems(
  context: Context,
  action: keyof typeof MOVES,
  { ids, query = {}, only, unlessHeld, maxItems, reason }: Parsed<'tracking.retry'>,
): Promise<TrackedReport> {
  const { db, notices } = context.engine;
  const { actor, id: requestId } = context.asker;
  // A repeat is for the items that its query chose the first time.
  const asked =
    ids ??
    (await countOnce(context, [`tracking ${action}`, query, maxItems], async (transaction) =>
      (await store.listTrackedItems(transaction, query, { limit: maxItems })).map(({ id }) => id),
    ));
  const [check, idempotencyKey] = [rulesOf(context), `${action}:${requestId}`];
  const move: Move = (item, now) => {
    const { changes, event } = MOVES[action]({ reason })(item, now);
    return { changes, event: { ...event, idempotencyKey, message: reason, metadata: { by: actor } } };
  };
  const done: Row[] = [];
  const errors: TrackedReport['errors'][number][] = [];
  for (const id of [...new Set(asked)].slice(0, maxItems)) {
    let found: Row | undefined;
    try {
      const item = await withItem(context, { id }, async (transaction, before, now) => {
        found = before;
        if (await store.findTrackedEvent(transaction, id, idempotencyKey)) return before;
        if (only) await requireMatch(transaction, before, only);
        // The entry goes first, so that no pool can check it out once the item has been found to be free.
        if (action !== 'retry') await store.withdrawQueueEntry(transaction, before, WITHDRAWN[action]);
        if (unlessHeld) await requireFree(transaction, before);
        const [after] = (await applyMove(transaction, check, [before], move, now)) as [Row];
        if (action === 'retry') await redeliver(transaction, after);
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
