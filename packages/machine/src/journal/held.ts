// In an onward pass, a failed item that was not chosen goes through its steps again for what it adds to shared variables,
// but it starts no effect and stays as it was.
import { decode, type ValueMap } from '@stepwell/expressions';
import type { Path } from '@stepwell/language';
import type { Context } from '../context.ts';
import { markStep, pathOfMark } from '../replay/mark.ts';
import { unpark } from '../replay/parking.ts';
import { type Branch, type ForkFrame, type Held, HIDDEN, ROOT } from '../state/branch.ts';
import { isLoose } from './match.ts';
import type { PastItem } from './records.ts';
import { roundAt, roundOf } from './rounds.ts';

export function isChosen({ state }: Context, id: number): boolean {
  return (state.variables.get(ROOT, HIDDEN.chosen) as ValueMap | undefined)?.has(String(id)) ?? false;
}

export function heldOf(context: Context, parent: Branch, frame: ForkFrame, row: PastItem): Held | undefined {
  const { state, isGivenUp, failure, parkedJson } = row;
  if (state !== 'dead' && state !== 'cancelled') return undefined;
  if (state === 'dead' && isChosen(context, row.id)) return undefined;
  if (!isGivenUp) {
    if (isLoose(context, parent, frame, row.id)) return undefined;
    const isParentStopped = parent.held && (parent.held.isGivenUp || parent.held.state === 'cancelled');
    return state === 'dead' || frame.holdsCancelled || isParentStopped ? { state, failure } : undefined;
  }
  if (!parkedJson) return { state, isGivenUp, stopsAt: row.hasBegun ? undefined : {} };
  const { parked, variables } = unpark(decode(parkedJson));
  const round = roundAt(context.program, pathOfMark(parked.mark), parked.mark.frames, (name) => variables.get(name));
  const { failure: first, keyTask: key } = parked.mark;
  return { state, isGivenUp, failure: first, stopsAt: { path: pathOfMark(parked.mark), round, key } };
}

/** An item that was given up ends where it stood then, even if that step would now succeed. */
export function haltIfGivenUp(context: Context, branch: Branch, path: Path): boolean {
  const { stopsAt } = branch.held ?? {};
  if (!stopsAt || branch.stop) return false;
  const isThere = stopsAt.path === undefined || (stopsAt.path === path && stopsAt.round === roundOf(context, branch));
  if (!isThere) return false;
  branch.reusedKey = stopsAt.key;
  halt(context, branch, path);
  return true;
}

export function halt(context: Context, branch: Branch, path: Path): void {
  markStep(branch, path).failure ??= branch.held?.failure;
  branch.stop ??= 'cancel';
  context.leave(branch, { kind: 'interrupted' });
}
