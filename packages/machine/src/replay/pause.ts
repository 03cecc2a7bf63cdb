// A replay pauses where going on could repeat an effect, and waits for a person's word. Meanwhile no branch makes a move
// and no block times out. The run keeps its slots and its locks, so it goes on as if that step had only been slow.

import type { Step } from '@stepwell/language';
import type { Context } from '../context.ts';
import { halt } from '../journal/held.ts';
import { wake } from '../ledger.ts';
import type { Doubt, TaskId } from '../protocol.ts';
import type { Branch } from '../state/branch.ts';

/** The branch keeps its turn, and tries this step again once the pause is over. A held one starts no effect, and only stops. */
export function pauseAt(context: Context, branch: Branch, { path }: Step, doubt: Doubt): void {
  if (branch.held) {
    halt(context, branch, path);
    return;
  }
  for (const { id } of context.state.lineageOf(branch)) wake(context, context.state.open(id));
  const pause = context.state.nextNumber();
  context.command({ kind: 'pause', task: pause, path, item: branch.item ?? null, doubt });
  branch.cursor = { kind: 'paused', path, pause };
  beginPause(context, pause);
}

export function beginPause({ state: { header } }: Context, task: TaskId): void {
  header.pausedBy = [...(header.pausedBy ?? []), task];
}

/** When no task pauses the run any more, its steps' timeouts start afresh. */
export function endPause(context: Context, task: TaskId): void {
  const { state } = context;
  const { header } = state;
  if (!header.pausedBy?.includes(task)) return;
  header.pausedBy = header.pausedBy.filter((other) => other !== task);
  if (header.pausedBy.length > 0) return;
  header.pausedBy = undefined;
  for (const { id, frames } of state.branches) {
    for (const frame of frames.filter(({ timer }) => timer !== undefined)) {
      context.clearTimer(frame.timer);
      context.startTimeout(state.open(id), frame);
    }
  }
}

/** The branches that pause the run, and that no cancel has reached. */
export function pausedBranches({ state }: Context): Readonly<Branch>[] {
  const { pausedBy = [] } = state.header;
  return [...state.branches].filter(({ cursor }) =>
    cursor.kind === 'await'
      ? !cursor.isCancelling && pausedBy.includes(cursor.task)
      : cursor.kind === 'paused' && pausedBy.includes(cursor.pause),
  );
}
