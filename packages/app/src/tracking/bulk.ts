import type { Parsed, TrackedReport } from '@stepwell/contract';
import * as store from '@stepwell/store';
import type { Context } from '../context.ts';
import { NotFound } from '../errors.ts';
import { TrackingError } from './basics.ts';
import { type Row, withItem } from './change.ts';
import { redeliver } from './enqueue.ts';
import { applyMove } from './items.ts';
import { cancel, deadLetter, type Move, retry } from './moves.ts';
import { withQueueEntries } from './reading.ts';
import { rulesOf } from './rules.ts';

const MOVES = { retry: () => retry({}), cancel, 'dead-letter': deadLetter };

/** Each item changes in a transaction of its own, with its queue entry, and once for each idempotency key. */
export async function changeItems(
  context: Context,
  action: keyof typeof MOVES,
  { ids, query = {}, maxItems, reason }: Parsed<'tracking.retry'>,
): Promise<TrackedReport> {
  const { db, notices } = context.engine;
  const { actor, id: requestId } = context.asker;
  const asked = ids ?? (await store.listTrackedItems(db, query, { limit: maxItems })).map(({ id }) => id);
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
