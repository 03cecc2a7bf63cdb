import type { Path } from '@stepwell/language';
import type { Context } from '../context.ts';
import { interrupt } from '../interrupt.ts';
import type { TaskId } from '../protocol.ts';
import type { Awaiting, Branch } from '../state/branch.ts';
import { acceptOutcome } from '../steps/call.ts';
import type { Journal } from './journal.ts';

/**
 * Gives one waiting branch its stored outcome. Outcomes are delivered in the order in which they first happened, so that
 * branches interleave as they did then. Returns false if the outcome is not loaded yet.
 */
export function deliverRecalled(context: Context, journal: Journal, task: TaskId): boolean {
  const { state } = context;
  const branch = state.ownerOf(task) as Branch;
  const cursor = branch.cursor as Awaiting;
  const { entry, status, facts } = journal.call(cursor.recalls as number);
  const outcome = status === 'cancelled' ? ({ kind: status } as const) : journal.outcomes.get(entry)?.();
  if (!outcome) return false;
  if (facts.expired !== undefined && !cursor.isCancelling) expire(context, branch, facts.expired);
  if (outcome.kind !== 'cancelled' || cursor.isCancelling) {
    const recalled = outcome.kind === 'result' ? { ...outcome, leaves: facts.leaves } : outcome;
    acceptOutcome(context, branch, cursor, recalled, facts.place);
    return true;
  }
  // The call was cancelled last time but is not now, so it is made again with the same idempotency key.
  state.forgetTask(task);
  branch.reusedKey = facts.key;
  branch.reusedDraws = facts.drawn;
  branch.cursor = branch.replay ? { kind: 'resume' } : { kind: 'execute', path: cursor.path };
  state.enqueue(branch);
  return true;
}

function expire(context: Context, branch: Branch, path: Path): void {
  for (const { id, frames } of context.state.lineageOf(branch)) {
    const frame = frames.find((one) => one.path === path && one.timer !== undefined);
    if (!frame) continue;
    context.clearTimer(frame.timer);
    frame.timer = undefined;
    frame.isExpired = true;
    interrupt(context, context.state.open(id));
    return;
  }
}
