// A wait that the file only renames goes on under its new name. Any other step is known by its path alone.
import type { Path, Program, Step } from '@stepwell/language';
import type { Context } from '../context.ts';
import { isSame, stepIn } from '../edits/compare.ts';
import { stepsByPath } from '../program.ts';
import type { Upgrade } from './change.ts';

const withoutName = ({ path, name, stage, line, column, ...rest }: Step): unknown => rest;

/** The new step that is the same in all else, and so is also followed by the same step. */
function findRenamed(program: Program, original: Program, old: Step): Step | undefined {
  if (stepsByPath(program).has(old.path) || old.guard?.lock) return undefined;
  return program.steps.find(
    (step) => !stepsByPath(original).has(step.path) && isSame(withoutName(step), withoutName(old)),
  );
}

const namesOf = ({ name, path, parent }: Step) => ({ name, path, parent });

/** The step with each of its links to other steps replaced. */
function relink(old: Step, follow: <Link extends Path | null | undefined>(path: Link) => Link | Path): Step {
  const next = old.next?.kind === 'step' ? { ...old.next, path: follow(old.next.path) } : old.next;
  const step = { ...old, next, following: follow(old.following) };
  if (step.kind === 'block' || step.kind === 'loop') return { ...step, first: follow(step.first) };
  if (step.kind === 'fork') return { ...step, bodies: step.bodies.map(follow) };
  if (step.kind === 'switch') return { ...step, cases: step.cases.map((one) => ({ ...one, body: follow(one.body) })) };
  if (step.kind !== 'try') return step;
  const except = step.except && { ...step.except, body: follow(step.except.body) };
  return { ...step, body: follow(step.body), except, finally: follow(step.finally) };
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
  const follow = <Link extends Path | null | undefined>(path: Link): Link | Path =>
    renamed.get(path ?? null)?.path ?? path;
  const steps = original.steps.map((old) =>
    relink(renamed.has(old.path) ? { ...old, ...namesOf(renamed.get(old.path) as Step) } : old, follow),
  );
  return { ...original, first: follow(original.first), steps };
}
