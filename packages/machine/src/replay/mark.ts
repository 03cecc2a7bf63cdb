import type { Path, Step } from '@stepwell/language';
import type { Context } from '../context.ts';
import { type Branch, type Cursor, type Frame, HIDDEN, type Mark, ROOT } from '../state/branch.ts';
import { keepCaughtChild } from './children.ts';

// Unwinding destroys a branch's position, so a mark keeps it from the first failure or interruption until that is handled.

/** Keeps the position, unless an earlier one is still open. */
export function setMark(branch: Branch, cursor: Cursor, frames: readonly Frame[] = branch.frames): Mark {
  branch.mark ??= {
    frames: structuredClone(frames) as Frame[],
    cursor: structuredClone(cursor),
    depth: branch.frames.length,
    assigned: branch.assigned,
    locks: branch.locks,
    keyTask: branch.reusedKey,
    drawn: branch.reusedDraws,
    isInDoubt: branch.isInDoubt,
  };
  branch.isInDoubt = undefined;
  branch.reusedKey = undefined;
  branch.reusedDraws = undefined;
  return branch.mark;
}

/** Marks a step as one to run again from its start. */
export function markStep(branch: Branch, path: Path): Mark {
  const own = branch.frames.findIndex((frame) => frame.path === path);
  return setMark(branch, { kind: 'enter', path }, own < 0 ? branch.frames : branch.frames.slice(0, own));
}

/** The step that a mark stands at. There is none for a branch that was between two steps. */
export function pathOfMark({ cursor, frames }: Mark): Path | undefined {
  if ('path' in cursor) return cursor.path;
  return cursor.kind === 'join' ? frames.at(-1)?.path : undefined;
}

const HARMLESS = ['sys.log', 'sys.sleep', 'sys.sleepUntil'];

/** Whether the step can change anything outside its run. */
export const mayUndo = (step: Step | undefined): boolean => step?.kind === 'call' && !HARMLESS.includes(step.action);

/** An effect in `except` or `finally`, also in a branch that one of those has started, may have undone what came before the mark. */
export function noteEffect({ state }: Context, branch: Branch): void {
  for (let one: Readonly<Branch> | undefined = branch; one; one = one.origin && state.peek(one.origin.parent)) {
    if (one.mark) (state.open(one.id).mark as Mark).undoneFrom = one.mark.depth - 1;
  }
}

/** The failure is over: it was caught, or a `retry` has superseded the attempt that had it. */
export function clearMark(context: Context, branch: Branch, how: 'caught' | 'superseded'): void {
  const { mark } = branch;
  if (!mark) return;
  const { variables } = context.state;
  branch.mark = undefined;
  if (how === 'caught') keepCaughtChild(context, branch, mark);
  for (const frame of mark.frames) {
    if (!branch.frames.some(({ path }) => path === frame.path)) dropVariables(context, branch, frame);
    if (frame.kind !== 'fork' || variables.get(ROOT, HIDDEN.past(frame.id)) === undefined) continue;
    if (how === 'superseded') supersede(context, frame.id);
    else if (mark.undoneFrom !== undefined)
      variables.edit(ROOT, HIDDEN.past(frame.id), [], [['set', true, 'isUndone']]);
  }
}

/** Drops what a frame kept in variables, unless a mark may still return to it. */
export function dropVariables({ state }: Context, branch: Branch, frame: Frame): void {
  if (frame.kind !== 'loop' && frame.kind !== 'fork') return;
  if (branch.mark?.frames.some(({ path }) => path === frame.path)) return;
  const { items, keys, results, plan, ids, loose, rounds } = HIDDEN;
  for (const name of [items, keys, results, plan, ids, loose, rounds]) state.variables.unset(branch.id, name(frame));
}

/** The fan-out starts anew, so its old failures need nobody's attention. */
export function supersede(context: Context, fork: number): void {
  context.state.variables.unset(ROOT, HIDDEN.past(fork));
  context.command({ kind: 'moveItems', fork, from: fork, was: 'dead', state: 'cancelled' });
}

export function forksOf(mark: Mark | undefined): number[] {
  return mark?.frames.flatMap((frame) => (frame.kind === 'fork' ? frame.id : [])) ?? [];
}
