// A branch that has stopped goes on from its mark, in whatever file the run has by then.
import type { Path } from '@stepwell/language';
import { lineageOfStep, stepsByPath } from '../program.ts';
import { Refusal } from '../replay/checks.ts';
import type { Files } from './compare.ts';
import { findRenumbered } from './numbering.ts';
import { checkOrder } from './order.ts';
import { type Position, positionOf, type Standing, sidesIn } from './position.ts';

function findMoveAt(files: Files, positions: readonly Position[]): string | undefined {
  const { original, program } = files;
  const [oldSides, newSides] = [sidesIn(original), sidesIn(program)];
  const distinct = new Map(positions.map((position) => [`${position.isLeaving} ${position.path}`, position]));
  for (const position of distinct.values()) {
    if (![original, program].every((one) => stepsByPath(one).has(position.path))) continue;
    const [old, now] = [oldSides(position), newSides(position)];
    for (const { path } of old.around.slice(position.isLeaving ? 0 : 1)) {
      const change = stepsByPath(program).has(path) && findRenumbered(original, program, path);
      if (change) return `The run stopped inside the step "${path}", and this file changes ${change}.`;
    }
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

/** The same for the failed items of these forks. Their marks are in the ledger, so each could be at any step that has run. */
export function findMoveInside(files: Files, forks: readonly Path[]): string | undefined {
  const { original, seen } = files;
  const positions = original.steps.flatMap(({ path, parent }) =>
    seen.has(path) && lineageOfStep(original, parent).some((outer) => forks.includes(outer.path))
      ? { path, isLeaving: false }
      : [],
  );
  const move = findMoveAt(files, positions);
  return move && `${move} That concerns failed items which stay as they are for now.`;
}
