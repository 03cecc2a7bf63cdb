// A branch that has stopped goes on from its mark, in whatever file the run has by then.
import type { Path, Step } from '@stepwell/language';
import { lineageOfStep, stepsByPath } from '../program.ts';
import { Refusal } from '../replay/checks.ts';
import type { Files } from './compare.ts';
import { findRenumbered } from './numbering.ts';
import { checkOrder } from './order.ts';
import { type Position, positionOf, type Standing, sidesIn } from './position.ts';

/** Says whether a branch inside these steps would go on in another case or branch of one. */
export function findRenumberedAround(
  { original, program }: Files,
  around: readonly Pick<Step, 'path'>[],
): string | undefined {
  for (const { path } of around) {
    const isKept = [original, program].every((one) => stepsByPath(one).has(path));
    const change = isKept && findRenumbered(original, program, path);
    if (change) return `The run stopped inside the step "${path}", and this file changes ${change}.`;
  }
  return undefined;
}

function findMoveAt(files: Files, positions: readonly Position[]): string | undefined {
  const { original, program } = files;
  const [oldSides, newSides] = [sidesIn(original), sidesIn(program)];
  const distinct = new Map(positions.map((position) => [`${position.isLeaving} ${position.path}`, position]));
  const numbered = new Set<Path>();
  for (const position of distinct.values()) {
    if (![original, program].every((one) => stepsByPath(one).has(position.path))) continue;
    const [old, now] = [oldSides(position), newSides(position)];
    const around = old.around.slice(position.isLeaving ? 0 : 1).filter(({ path }) => !numbered.has(path));
    const renumbered = findRenumberedAround(files, around);
    if (renumbered) return renumbered;
    for (const { path } of around) numbered.add(path);
    try {
      checkOrder(position.path, old, now, files);
    } catch (error) {
      if (error instanceof Refusal) return error.message;
      throw error;
    }
  }
  return undefined;
}

/** Says how the file would have one of these branches repeat a step, skip one, or go on in another case. */
export function findMove(files: Files, branches: readonly Standing[]): string | undefined {
  return findMoveAt(
    files,
    branches.flatMap((branch) => positionOf(branch) ?? []),
  );
}

/** The same for the failed items of these forks. Their marks are in the ledger, so each could be at any step that one has come to. */
export function findMoveInside(files: Files, forks: readonly Path[]): string | undefined {
  const { original, seen, tried } = files;
  // An item that was cancelled between two steps stands at one that it has not begun.
  const reached = new Set([
    ...tried,
    ...original.steps.flatMap(({ path, following }) => (seen.has(path) ? following : [])),
  ]);
  const positions = original.steps.flatMap(({ path, parent }) =>
    reached.has(path) && lineageOfStep(original, parent).some((outer) => forks.includes(outer.path))
      ? { path, isLeaving: false }
      : [],
  );
  const move = findMoveAt(files, positions);
  return move && `${move} That concerns failed items which stay as they are for now.`;
}
