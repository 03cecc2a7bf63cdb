// Ways to look a Program's steps up, each worked out once for a Program.
import type { Path, Program, Step } from '@stepwell/language';

const indexes = new WeakMap<Program, ReadonlyMap<Path, Step>>();

export function stepsByPath(program: Program): ReadonlyMap<Path, Step> {
  const index = indexes.get(program) ?? new Map(program.steps.map((step) => [step.path, step]));
  indexes.set(program, index);
  return index;
}

const orders = new WeakMap<Program, ReadonlyMap<Path | undefined, number>>();

/** A step's place in its file; -1 where the file lacks it. */
export function orderOf(program: Program, path: Path | undefined): number {
  const order = orders.get(program) ?? new Map(program.steps.map((step, at) => [step.path, at]));
  orders.set(program, order);
  return order.get(path) ?? -1;
}

/** The step and those around it, innermost first. */
export function lineageOfStep(program: Program, path: Path | null | undefined): Step[] {
  const step = stepsByPath(program).get(path ?? '');
  return step ? [step, ...lineageOfStep(program, step.parent)] : [];
}
