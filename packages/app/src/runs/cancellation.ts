import type { RunDetails } from '@stepwell/contract';
import * as store from '@stepwell/store';
import { mayRead } from '../access/scope.ts';
import type { Context } from '../context.ts';

const MOST_CANCELS = 1000;

/** The first decision that has cancelled this run, or the nearest run above it. A cancel from before a replay no longer counts. */
export async function readCancellation(context: Context, run: store.RunSummary): Promise<RunDetails['cancellation']> {
  const { db } = context.engine;
  if (!(run.is_cancelling || run.status === 'cancelled') || !mayRead(context, run.workflow)) return null;
  const [replay] = await store.listDecisions(db, run.key, 1, 'replay');
  const cancels = await store.listDecisions(db, run.key, MOST_CANCELS, 'cancel');
  const cancel = cancels.findLast(({ at }) => !replay || at >= replay.at);
  if (cancel)
    return {
      at: cancel.at.toISOString(),
      by: cancel.actor,
      reason: JSON.parse(cancel.details).reason ?? null,
      run: run.id,
    };
  const [parent] = run.parent === null ? [] : await store.readRunSummaries(db, [run.parent]);
  return parent ? readCancellation(context, parent) : null;
}
