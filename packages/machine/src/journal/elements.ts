// Which element of a loop or an unkeyed fan-out is which, after mended data has changed its list.
import type { Program, StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { lineageOfStep } from '../program.ts';
import type { Doubt } from '../protocol.ts';
import { digest } from '../replay/digest.ts';
import { describeRisk, findRowBound, keepsPlaces, type RowBound } from '../replay/row-bound.ts';

/** An element of the list as it was. */
export interface Former {
  /** Its digest. */
  readonly element: string;
  readonly place: number;
}

export interface Pairing<Old> {
  /** By place in the new list, the same element in the old one. */
  readonly same: (Old | undefined)[];
  /** The old elements that the new list lacks. */
  readonly gone: Old[];
  readonly hasSameLength: boolean;
}

const NULL = digest('null');

const isNull = ({ element }: Former): boolean => element === NULL;

/** Equal elements keep their places where the list has kept its length, and otherwise their order. */
export function pairElements<Old extends Former>(before: readonly Old[], now: readonly string[]): Pairing<Old> {
  const hasSameLength = before.length === now.length;
  const same = new Array<Old | undefined>(now.length).fill(undefined);
  const left = new Map<string, Old[]>();
  for (const old of before.toSorted((a, b) => b.place - a.place)) {
    if (hasSameLength && now[old.place] === old.element && !same[old.place]) same[old.place] = old;
    else if (left.has(old.element)) left.get(old.element)?.push(old);
    else left.set(old.element, [old]);
  }
  for (const [place, element] of now.entries()) same[place] ??= left.get(element)?.pop();
  return { same, gone: [...left.values()].flat(), hasSameLength };
}

const bounds = new WeakMap<StepOf<'loop' | 'fork'>, RowBound | undefined>();

/** What a round of this loop or fan-out has that no other round can find. */
export function rowBoundIn(program: Program, step: StepOf<'loop' | 'fork'>): RowBound | undefined {
  if (!bounds.has(step)) {
    const inside = program.steps.filter(({ path }) => lineageOfStep(program, path).includes(step));
    const effects = program.steps.flatMap(({ kind, path }) => (kind === 'call' ? path : []));
    bounds.set(step, findRowBound(program, inside, effects, step.over ? [step.over.as] : []));
  }
  return bounds.get(step);
}

/**
 * An element that is gone and one that is new may be one row that has changed, or two rows. Either guess could repeat or
 * lose an effect, so the pass pauses, unless the list's places say which.
 */
export function findDoubt(
  { program, state }: Context,
  step: StepOf<'loop' | 'fork'>,
  { same, gone, hasSameLength }: Pairing<Former>,
): Doubt | undefined {
  const [{ pass, waived }, { path, name, over }] = [state.header, step];
  const at = `${program.name}/${path}`;
  const rows = gone.filter((old) => !isNull(old));
  if (!over || !pass?.affected.includes(path) || waived?.includes(at)) return undefined;
  const bound = rows.length > 0 && same.includes(undefined) && rowBoundIn(program, step);
  const isInPlace = hasSameLength && rows.every(({ place }) => !same[place]);
  if (!bound || (isInPlace && keepsPlaces(program, over.list, pass.relisted))) return undefined;
  const message =
    `elements of the list of "${name}" have changed, and nothing says which is which, so ${describeRisk(bound)}. ` +
    'If each changed element stands where it stood, or those effects are safe to repeat, go on with --in-place.';
  return { at, message };
}
