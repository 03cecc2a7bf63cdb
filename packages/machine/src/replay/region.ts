// Where an onward pass begins, and which steps it can come to.
import type { Path, Program, Step } from '@stepwell/language';
import { lineageOfStep, stepsByPath } from '../program.ts';

export function topOf(program: Program, path: Path): Step | undefined {
  return lineageOfStep(program, path).at(-1);
}

/** The top-level steps from one on, in the order of the file. Without one, or where the file lacks it, all of them. */
function topsFrom(program: Program, from?: Path): Path[] {
  const [steps, tops] = [stepsByPath(program), [] as Path[]];
  for (let step = steps.get(from ?? '') ?? steps.get(program.first ?? ''); step; step = steps.get(step.following ?? ''))
    tops.push(step.path);
  return tops;
}

export function stepsFrom(program: Program, from: Path | undefined): Step[] {
  const tops = new Set(topsFrom(program, from));
  return program.steps.filter(({ path }) => tops.has(topOf(program, path)?.path ?? ''));
}

/**
 * The first top-level step that holds one of these. Where a jump can lead back to a top-level step, there is none: the pass
 * begins where the run did.
 */
export function firstAround(program: Program, paths: Iterable<Path>): Path | undefined {
  const tops = topsFrom(program);
  const placeOf = (path: Path): number => tops.indexOf(topOf(program, path)?.path ?? '');
  const goesBack = program.steps.some(
    ({ next, path }) => next?.kind === 'step' && tops.includes(next.path) && placeOf(next.path) <= placeOf(path),
  );
  return goesBack ? undefined : tops[Math.min(...Array.from(paths, placeOf))];
}
