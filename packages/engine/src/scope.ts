import { compilePattern } from '@stepwell/expressions';
import { type Glob, readGlob } from '@stepwell/language';

/** Globs of the only workflows that someone may reach. Undefined stands for everything, what belongs to no workflow included. */
export type Scope = readonly string[] | undefined;

/** One pattern for all the globs, which means the same to RE2 and to Postgres. */
export const patternOf = (globs: readonly string[]): string =>
  globs.map((glob) => (readGlob(glob) as Glob).regex).join('|');

/** A script's run belongs to no workflow, although it is shown under a name. */
export function reaches(scope: Scope, workflow: string): boolean {
  if (scope === undefined) return true;
  return scope.length > 0 && !workflow.startsWith('script:') && compilePattern(patternOf(scope)).test(workflow);
}
