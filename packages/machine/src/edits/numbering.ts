// A fork's branches and a switch's cases are known by their numbers, so a run inside one would go on in another.
import type { Path, Program, Step } from '@stepwell/language';
import { requestOf, stepIn } from './compare.ts';

/** Gives what each branch or case holds that would tell it from the others. */
function marksOf(program: Program, step: Step): string[][] {
  // The cases that the compiler writes have names.
  if (step.kind === 'switch' && step.does !== '') return step.cases.map(({ condition }) => [JSON.stringify(condition)]);
  if (step.kind !== 'fork' || step.over || step.plan) return [];
  return step.bodies.map((_, at) =>
    program.steps
      .filter(({ path }) => path.startsWith(`${step.path}/${at}/`))
      .flatMap((one) => [one.name, ...(one.kind === 'call' ? [JSON.stringify(requestOf(one))] : [])]),
  );
}

function isReordered(before: readonly string[][], after: readonly string[][]): boolean {
  const arrived = new Set(after.flatMap((marks, at) => marks.filter((mark) => !before[at]?.includes(mark))));
  return before.some((marks, at) => marks.some((mark) => arrived.has(mark) && !after[at]?.includes(mark)));
}

/** Says what the file reorders in a step that both files have. */
export function findRenumbered(original: Program, program: Program, path: Path): string | undefined {
  const step = stepIn(program, path);
  if (!isReordered(marksOf(original, stepIn(original, path)), marksOf(program, step))) return undefined;
  return `the order of its ${step.kind === 'fork' ? 'branches' : 'cases'}`;
}
