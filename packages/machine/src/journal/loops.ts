// A `for` whose rounds may have something of their own, such as a child, notes its elements, so that an onward pass can tell a round whose
// element has changed from a new one.
import { encode, type RowsHandle, type Value } from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import type { Doubt } from '../protocol.ts';
import { isCounted } from '../replay/counting.ts';
import { digest } from '../replay/digest.ts';
import { type Branch, type FrameOf, HIDDEN } from '../state/branch.ts';
import type { LoopRows } from '../state/reading.ts';
import { findDoubt, pairElements, rowBoundIn } from './elements.ts';
import type { Elements } from './records.ts';
import { nameElements, roundOf } from './rounds.ts';

/** Gives the loop's rounds the names that they had, or else the doubt that pauses the pass before the first. */
export function nameRounds(
  context: Context,
  branch: Branch,
  step: StepOf<'loop'>,
  frame: FrameOf<'loop'>,
  list: Value[],
): Doubt | undefined {
  const { program, state, world, journal } = context;
  const { path } = step;
  if (!(state.header.mayChange || world.isChild) || !rowBoundIn(program, step)) return undefined;
  const [item, round] = [branch.entry?.id ?? null, roundOf(context, branch)];
  const elements = list.map((element) => digest(encode(element)));
  const isMoving = isCounted(program, state.header.pass?.counters ?? [], path);
  const before = isMoving ? undefined : journal?.lastNote('elements', item, path, round)?.facts;
  const isAsBefore = before?.elements.join() === elements.join();

  const renamed = before && !isAsBefore ? rename(context, step, before, elements) : before;
  if (renamed && 'message' in renamed) return renamed;
  const names = renamed?.names;
  if (names) state.variables.set(branch.id, HIDDEN.rounds(frame), [...names], world.limits);
  if (!isAsBefore) context.note({ kind: 'elements', item, path, facts: { round, elements, names } });
  return undefined;
}

/**
 * The same for a loop over rows, which notes one digest for them all. Where its rounds have something of their own, other
 * rows are taken to keep their places, or else the pass pauses.
 */
export function compareRows(
  context: Context,
  branch: Branch,
  step: StepOf<'loop'>,
  rows: RowsHandle,
  loop: LoopRows,
): Doubt | undefined {
  const { program, state, world, journal } = context;
  if (!(state.header.mayChange || world.isChild)) return undefined;
  const [item, round, { path }] = [branch.entry?.id ?? null, roundOf(context, branch), step];
  const before = journal?.lastNote('elements', item, path, round)?.facts;
  const [element, elements] = [before?.elements[0], [rows.sha256, String(rows.length)]];
  if (element !== undefined && element !== rows.sha256) {
    const hasSameLength = before?.elements[1] === elements[1];
    const doubt = findDoubt(context, step, { same: [undefined], gone: [{ element, place: 0 }], hasSameLength });
    if (doubt) return doubt;
    loop.change = rowBoundIn(program, step) ? 'inPlace' : 'moved';
  }
  if (element !== rows.sha256) context.note({ kind: 'elements', item, path, facts: { round, elements } });
  return undefined;
}

function rename(
  context: Context,
  step: StepOf<'loop'>,
  before: Elements,
  elements: readonly string[],
): Pick<Elements, 'names'> | Doubt {
  const had = before.names ?? nameElements(before.elements);
  const pairing = pairElements(
    before.elements.map((element, place) => ({ element, place })),
    elements,
  );
  const doubt = findDoubt(context, step, pairing);
  if (doubt) return doubt;

  const changed = new Set(pairing.gone.map(({ place }) => place));
  const [taken, own] = [new Set(had), nameElements(elements)];
  const names = own.map((name, place) => {
    const old = pairing.same[place]?.place ?? (changed.has(place) ? place : undefined);
    if (old !== undefined) return had[old] as string;
    let free = name;
    while (taken.has(free)) free += '+';
    return free;
  });
  return names.every((name, place) => name === own[place]) ? {} : { names };
}
