// A wait that the file only renames goes on under its new name. Any other step is known by its path alone.
import type { Path, Program, Step } from '@stepwell/language';
import type { Context } from '../context.ts';
import { stepsByPath } from '../program.ts';
import { isSame, stepIn, type Upgrade } from './change.ts';

const withoutName = ({ path, name, stage, line, column, ...rest }: Step): unknown => rest;

/** The new step that is the same in all else, and so is also followed by the same step. */
function findRenamed(program: Program, original: Program, old: Step): Step | undefined {
  if (stepsByPath(program).has(old.path) || old.guard?.lock) return undefined;
  return program.steps.find(
    (step) => !stepsByPath(original).has(step.path) && isSame(withoutName(step), withoutName(old)),
  );
}

/** Moves the waiting branches to the new names. Gives the old Program with those names, to compare the new one with. */
export function followRenames({ program, state }: Context, { original, calls }: Upgrade, notes: Set<string>): Program {
  const renamed = new Map<Path | null, Step>();
  for (const { id, cursor } of state.branches) {
    if (cursor.kind !== 'await' || !['asking', 'begun'].includes(calls.get(cursor.task)?.stage ?? '')) continue;
    const step = renamed.get(cursor.path) ?? findRenamed(program, original, stepIn(original, cursor.path));
    if (!step) continue;
    renamed.set(cursor.path, step);
    notes.add(`"${cursor.path}" goes on waiting as "${step.path}".`);
    const branch = state.open(id);
    for (const place of [cursor, ...branch.frames])
      if (renamed.has(place.path)) Object.assign(place, { path: step.path });
  }
  if (renamed.size === 0) return original;
  const steps = original.steps.map((old) => {
    const step = renamed.get(old.path) ?? old;
    return { ...step, following: renamed.get(step.following)?.path ?? step.following };
  });
  return { ...original, steps };
}
