// In an onward pass, a call that the run has made before gets its stored outcome.
import type { Path } from '@stepwell/language';
import type { Context } from '../context.ts';
import type { Branch } from '../state/branch.ts';
import type { Journal } from './journal.ts';
import type { PastCall } from './records.ts';

/** Makes the branch wait for the call's stored outcome. */
export function recall(context: Context, journal: Journal, branch: Branch, path: Path, call: PastCall): void {
  journal.use(call);
  const task = context.state.newTask(branch);
  branch.cursor = { kind: 'await', path, task, attempt: 1, keyTask: call.facts.key ?? task, recalls: call.entry };
  branch.isRecalling = true;
}
