// Once an item has been refused in an onward pass, the other branches stop too, because they would go on without its part
// of the shared variables.
import type { Step } from '@stepwell/language';
import type { Context } from '../context.ts';
import { failureAt, REPLAY_REFUSED } from '../failure.ts';
import type { Branch } from '../state/branch.ts';

/** A handler or a clean-up that has begun runs to its end, since a replay would go back to before it. */
export function mustPause({ state }: Context, branch: Readonly<Branch>): boolean {
  return state.header.refusal !== undefined && !state.lineageOf(branch).some(({ mark, stop }) => mark || stop);
}

export function pause(context: Context, branch: Branch, step: Step): void {
  const message = `the replay has paused, because "${context.state.header.refusal?.path}" was refused`;
  context.raise(branch, failureAt(step, { code: REPLAY_REFUSED, message, isPermanent: true }));
}
