// Compares the file that a run has had so far with the one that a replay or an upgrade gives it.
import type { Path, Program, Step, StepOf } from '@stepwell/language';
import { stepsByPath } from '../program.ts';

export interface Files {
  readonly original: Program;
  readonly program: Program;
  /** The steps that have had an effect or, without one, have run. */
  readonly seen: ReadonlySet<Path>;
  /** Those, and the steps that have only failed or were cut off. */
  readonly tried: ReadonlySet<Path>;
}

export const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

export function stepIn<Kind extends Step['kind']>(program: Program, path: Path, _kind?: Kind): StepOf<Kind> {
  return stepsByPath(program).get(path) as StepOf<Kind>;
}

/** What a worker is asked to do for a call. */
export const requestOf = ({ action, args, operands, pages }: StepOf<'call'>): unknown => [
  action,
  args,
  operands,
  pages,
];
