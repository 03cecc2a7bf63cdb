// What a step waits for before it starts: a lock, and its turn under a throttle.
import { type Expression, evaluate } from '@stepwell/expressions';
import type { Path, Policy } from '@stepwell/language';
import type { Context } from './context.ts';
import { toKey } from './keys.ts';
import type { TaskId, Throttle } from './protocol.ts';
import { digestOfLock } from './replay/digest.ts';
import { BranchScope } from './scope.ts';
import type { Branch, Lock } from './state/branch.ts';
import type { State } from './state/state.ts';

export function keyOf(context: Context, branch: Branch, key: Expression, owner: string): string {
  return toKey(evaluate(key, new BranchScope(context, branch)), owner);
}

/** The locks of a branch and of those around it, outermost first. */
export function locksAround(state: State, branch: Readonly<Branch> | undefined): Lock[] {
  return state
    .lineageOf(branch)
    .flatMap(({ locks = [] }) => locks.toReversed())
    .reverse();
}

export function requestLock(context: Context, branch: Branch, path: Path, key: string, timeoutMs?: number): void {
  const { state, world } = context;
  const holding = locksAround(state, branch).map(({ task }) => task);
  const task = wait(context, branch, path);
  const limit = context.step(path).guard?.lock?.limit ?? 1;
  const dueAt = timeoutMs === undefined ? undefined : world.now + timeoutMs;
  context.command({ kind: 'lock', task, path, item: branch.item ?? null, key, limit, dueAt, holding });
  branch.locks = [...(branch.locks ?? []), { path, key, digest: digestOfLock(context.step(path)), task }];
}

export function requestTurn(context: Context, branch: Branch, path: Path, throttle: Throttle): void {
  context.command({ kind: 'throttle', task: wait(context, branch, path), path, item: branch.item ?? null, throttle });
}

function wait({ state }: Context, branch: Branch, path: Path): TaskId {
  const task = state.newTask(branch);
  branch.cursor = { kind: 'gate', path, task };
  return task;
}

/** A call's own throttle, or else the pauses of the nearest one around it. */
export function throttleOf(context: Context, branch: Branch, { throttle }: Policy): Throttle | undefined {
  if (throttle) return { key: keyOf(context, branch, throttle.key, "a throttle's"), intervalMs: throttle.intervalMs };
  for (const { id, frames } of context.state.lineageOf(branch)) {
    const frame = frames.findLast((one) => one.kind === 'guard' && one.throttle !== undefined);
    if (frame?.kind !== 'guard') continue;
    const intervalMs = frame.owesTurn ? (context.step(frame.path).guard?.throttle?.intervalMs ?? 0) : 0;
    if (frame.owesTurn) context.state.open(id);
    frame.owesTurn = undefined;
    return { key: frame.throttle ?? '', intervalMs };
  }
  return undefined;
}
