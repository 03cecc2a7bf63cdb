import { compilePattern } from '@stepwell/expressions';
import { type Glob, readGlob } from '@stepwell/language';

/** Globs of the only workflows that someone may reach. Undefined stands for everything, what belongs to no workflow included. */
export type Scope = readonly string[] | undefined;

/** One pattern for all the globs, which means the same to RE2 and to Postgres. */
export function patternOf(scope: Scope): string | undefined {
  // No workflow has an empty name.
  return scope && (scope.map((glob) => (readGlob(glob) as Glob).regex).join('|') || '^$');
}

/** A script's run belongs to no workflow, although it is shown under a name. */
export function reaches(scope: Scope, workflow: string): boolean {
  const pattern = patternOf(scope);
  return pattern === undefined || (!workflow.startsWith('script:') && compilePattern(pattern).test(workflow));
}
