import type { Context } from '../context.ts';
import type { Facts } from '../journal/records.ts';
import { wake } from '../ledger.ts';
import type { Command, TaskId } from '../protocol.ts';
import type { Branch } from '../state/branch.ts';

/** Gives the branch a task for a worker. Without `key`, the task has an idempotency key of its own. */
export function startCall(
  context: Context,
  branch: Branch,
  call: Omit<Extract<Command, { kind: 'call' }>, 'kind' | 'task' | 'item' | 'entry' | 'keyTask'>,
  key: TaskId | undefined,
  facts: Facts | undefined,
): void {
  wake(context, branch);
  const task = context.state.newTask(branch);
  const keyTask = key ?? task;
  context.command({ kind: 'call', task, item: branch.item ?? null, entry: branch.entry?.id ?? null, keyTask, ...call });
  branch.cursor = { kind: 'await', path: call.path, task, attempt: 1, keyTask, facts };
}
