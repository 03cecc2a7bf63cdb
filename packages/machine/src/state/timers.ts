// Which timeouts a task runs under, and which tasks a timeout covers.
import type { TaskId } from '../protocol.ts';
import { type BranchId, ROOT } from './branch.ts';
import type { State } from './state.ts';

/** The timers of the blocks around a task, and the run's clock if that is running. */
export function timersAround(state: State, task: TaskId): TaskId[] {
  const frames = state.lineageOf(state.peekOwnerOf(task)).flatMap((branch) => branch.frames);
  const { clock } = state.header;
  return [...frames.flatMap(({ timer }) => timer ?? []), ...(clock && 'task' in clock ? [clock.task] : [])];
}

/** The calls that are under way inside a timer's block. A timer of no block covers the whole run. */
export function callsUnder(state: State, timer: TaskId): TaskId[] {
  const within = (id: BranchId): TaskId[] => {
    const cursor = state.peek(id)?.cursor;
    return cursor?.kind === 'await' ? [cursor.task] : state.childrenOf(id).flatMap(within);
  };
  return within(state.peekOwnerOf(timer)?.id ?? ROOT);
}
