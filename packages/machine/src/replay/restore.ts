import type { Value, ValueMap } from '@stepwell/expressions';
import type { Context } from '../context.ts';
import { type Branch, type ForkFrame, HIDDEN, type Mark, ROOT } from '../state/branch.ts';
import { startAttempt } from '../steps/guard.ts';
import { unpark } from './parking.ts';

/** Puts a branch back where it was marked. Retries and timeouts start afresh, as the current program has them. */
export function restore(context: Context, branch: Branch, mark: Mark): void {
  branch.mark = undefined;
  branch.stop = undefined;
  branch.frames.length = 0;
  for (const frame of mark.frames) {
    if (frame.kind === 'guard') continue;
    if (context.step(frame.path).guard) {
      const guard = { kind: 'guard', path: frame.path, attempt: 0 } as const;
      branch.frames.push(guard);
      startAttempt(context, branch, guard);
    }
    branch.frames.push({ ...frame, timer: undefined, isExpired: undefined });
  }
  const { cursor } = mark;
  branch.cursor = cursor.kind === 'execute' ? { kind: 'enter', path: cursor.path } : cursor;
  branch.reusedKey = mark.keyTask;
  const frame = branch.frames.at(-1);
  if (frame?.kind === 'fork' && cursor.kind === 'join') reopenFork(context, frame);
  context.state.enqueue(branch);
}

/** Readies a fork to run the branches that the replay chose, and then those that never began. */
export function reopenFork(context: Context, frame: ForkFrame): void {
  const { variables } = context.state;
  const chosen = variables.get(ROOT, HIDDEN.reopened(frame.id)) as ValueMap | undefined;
  const step = context.step(frame.path, 'fork');
  frame.exit = undefined;
  frame.failed = Number(chosen?.get('stillDead') ?? 0);
  frame.firstFailure = String(chosen?.get('firstFailure') ?? '') || undefined;
  // With a failure left in it, a fork that stops on one is bound to stop again: only the chosen failures run.
  frame.isHeldBack = frame.failed > 0 && step.onError === 'stop' ? true : undefined;
  const branches = (chosen?.get('branches') ?? []) as Value[];
  const count = frame.isHeldBack ? Number(chosen?.get('deadChosen')) : branches.length;
  frame.reopened = { next: 0, count };
  for (const stored of branches.slice(0, count))
    context.command({ kind: 'item', id: unpark(stored).parked.entry.id, state: 'pending' });
  if (!frame.isHeldBack && !frame.isPast && frame.started < frame.listed) {
    context.command({
      kind: 'moveItems',
      fork: frame.id,
      from: frame.id + frame.started,
      was: 'cancelled',
      state: 'pending',
    });
  }
}

/** Starts the next chosen branch of a reopened fork. */
export function startReopened(context: Context, parent: Branch, frame: ForkFrame, next: number): Branch {
  const { state } = context;
  const branches = (state.variables.get(ROOT, HIDDEN.reopened(frame.id)) as ValueMap).get('branches') as Value[];
  const { parked, variables } = unpark(branches[next] ?? null);
  const { index, mark, ...rest } = parked;
  const branch: Branch = {
    ...rest,
    id: state.nextNumber(),
    origin: { parent: parent.id, fork: frame.path, index },
    frames: [],
    cursor: mark.cursor,
  };
  const surroundings = frame.isPast
    ? (state.variables.get(ROOT, HIDDEN.past(frame.id)) as ValueMap).get('variables')
    : undefined;
  for (const [name, value] of [...((surroundings as ValueMap | undefined) ?? []), ...variables])
    state.variables.set(branch.id, name, value);
  state.add(branch);
  restore(context, branch, mark);
  return branch;
}
