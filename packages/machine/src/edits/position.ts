// Where a branch stands in a Program: what it has behind it, and what it has yet to come to.
import { type Path, type Program, reachableSteps, type Step } from '@stepwell/language';
import { lineageOfStep, orderOf, stepsByPath } from '../program.ts';
import { type Branch, currentPath } from '../state/branch.ts';

export interface Position {
  readonly path: Path;
  /** The branch has come to the end of the steps inside that one. */
  readonly isLeaving: boolean;
}

/** The steps inside a loop or a fork, and those on either side of it. */
interface Interior extends Pick<Sides, 'behind' | 'ahead'> {
  readonly inside: readonly Step[];
}

export interface Sides {
  /** The step and those around it, innermost first. */
  readonly around: readonly Step[];
  readonly behind: readonly Step[];
  readonly ahead: readonly Step[];
  /** Of the loops and forks that the branch is inside of. */
  readonly interiors: ReadonlyMap<Path, Interior>;
  /** The steps that it can come to in the current round of each, with jumps followed. */
  readonly reachable: ReadonlySet<Path>;
}

/** A live branch, or the mark of one that has stopped. */
export type Standing = Pick<Branch, 'cursor' | 'frames' | 'batch'> & { readonly origin?: { readonly fork: Path } };

/** A carrier has none, and nor has a run that is past its last step. */
export function positionOf(branch: Standing): Position | undefined {
  const { cursor, batch } = branch;
  const isJump = cursor.kind === 'leave' && cursor.completion.kind === 'jump';
  const path = isJump ? cursor.completion.path : currentPath(branch);
  return path === undefined || batch ? undefined : { path, isLeaving: cursor.kind === 'leave' && !isJump };
}

function stepsInside(program: Program, paths: readonly (Path | undefined)[]): Step[] {
  const [outer, steps] = [new Set(paths), stepsByPath(program)];
  const isInside = (step: Step | undefined): boolean =>
    step !== undefined && (outer.has(step.path) || isInside(steps.get(step.parent ?? '')));
  return program.steps.filter(isInside);
}

/** Within the current round of each loop. The other cases of a switch and the other branches of a fork are on neither side. */
function writtenSides(program: Program, { path, isLeaving }: Position): Pick<Sides, 'around' | 'behind' | 'ahead'> {
  const around = lineageOfStep(program, path);
  const before = new Map(program.steps.map((step) => [step.following, step]));
  const after = (step: Step): Step | undefined => program.steps[orderOf(program, step.following ?? undefined)];
  const [behind, ahead]: [(Path | undefined)[], (Path | undefined)[]] = [[], []];
  for (const [at, step] of around.entries()) {
    for (let one = before.get(step.path); one; one = before.get(one.path)) behind.push(one.path);
    for (let one = after(step); one; one = after(one)) ahead.push(one.path);
    const outer = around[at + 1];
    if (outer?.kind !== 'try') continue;
    const parts = [outer.body, outer.except?.body, outer.finally];
    behind.push(...parts.slice(0, Math.max(parts.indexOf(step.path), 0)));
    ahead.push(...parts.slice(parts.indexOf(step.path) + 1));
  }
  if (isLeaving) behind.push(...program.steps.flatMap((step) => (step.parent === path ? step.path : [])));
  return { around, behind: stepsInside(program, behind), ahead: stepsInside(program, ahead) };
}

export function sidesIn(program: Program): (position: Position) => Sides {
  const reach = reachableSteps(program);
  const known = new Map<Path, Interior>();
  const interiorOf = (path: Path): Interior => {
    const interior = known.get(path) ?? {
      ...writtenSides(program, { path, isLeaving: false }),
      inside: stepsInside(program, [path]).filter((step) => step.path !== path),
    };
    known.set(path, interior);
    return interior;
  };
  return (position) => {
    const sides = writtenSides(program, position);
    const begun = sides.around
      .slice(position.isLeaving ? 0 : 1)
      .flatMap(({ kind, path }) => (kind === 'loop' || kind === 'fork' ? path : []));
    const interiors = new Map(begun.map((path) => [path, interiorOf(path)]));
    return { ...sides, interiors, reachable: reach(position.path, begun) };
  };
}
