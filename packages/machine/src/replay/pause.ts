// Once an item has been refused in an onward pass, the other branches stop too, because they would go on without its part
// of the shared variables.
import type { Step } from '@stepwell/language';
import type { Context } from '../context.ts';
import { failureAt, REPLAY_REFUSED } from '../failure.ts';
import type { Branch } from '../state/branch.ts';

function hasRefusedItem({ frames }: Readonly<Branch>): boolean {
  const frame = frames.at(-1);
  const exit = frame?.kind === 'fork' && frame.isRedone ? frame.heldExit : undefined;
  return exit?.kind === 'failure' && exit.failure.code === REPLAY_REFUSED;
}

/**
 * A handler or a clean-up that has begun runs to its end, since a replay would go back to before it, unless the refused
 * item is a part of it.
 */
export function mustPause({ state }: Context, branch: Readonly<Branch>): boolean {
  if (state.header.refusal === undefined) return false;
  const lineage = state.lineageOf(branch);
  const refused = lineage.findIndex(hasRefusedItem);
  return !lineage.some(({ mark, stop }, at) => stop || (mark && (refused < 0 || at < refused)));
}

/** Whether the branch's failure has met no handler yet, so that its handlers can wait until the replay goes on. */
export function mustLeaveUnhandled(context: Context, branch: Readonly<Branch>): boolean {
  if (context.state.header.refusal === undefined || branch.held || branch.stop) return false;
  const { mark, frames } = branch;
  const isInHandler = frames.some((frame) => frame.kind === 'try' && frame.phase !== 'body');
  const isFresh = !mark?.isCaught && mark?.undoneFrom === undefined && !isInHandler;
  return isFresh && mustPause(context, { ...branch, mark: undefined });
}

export function pause(context: Context, branch: Branch, step: Step): void {
  const message = `the replay has paused, because "${context.state.header.refusal?.path}" was refused`;
  context.raise(branch, failureAt(step, { code: REPLAY_REFUSED, message, isPermanent: true }));
}
