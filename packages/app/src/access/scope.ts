// Holds a caller who is limited to some workflows to them.
import type { Operation, Role, RunView } from '@stepwell/contract';
import { reaches, type Scope } from '@stepwell/engine';
import type { Context } from '../context.ts';
import { noSuchRun, Problem } from '../errors.ts';
import { findRuns, viewRuns } from '../runs/find.ts';
import { type Caller, hasRole } from './callers.ts';

/** The workflows for which the caller has this role. */
export function scopeFor({ grants }: Caller, role: Role): Scope {
  const enough = grants?.filter((grant) => hasRole(grant.role, role));
  if (!enough || enough.some(({ workflows }) => !workflows)) return undefined;
  return [...new Set(enough.flatMap(({ workflows = [] }) => workflows))];
}

const limitedTo = (scope: readonly string[]): string =>
  scope.length > 0 ? `limited to the workflows ${scope.join(', ')}` : 'limited to other things';

const outOfReach = (scope: readonly string[], workflow: string): string =>
  `This is for "${workflow}", and this token is ${limitedTo(scope)}.`;

export function requireUnlimited(scope: Scope, what: string): void {
  if (!scope) return;
  throw new Problem('token_not_authorized', `${what} needs an unlimited token, and this one is ${limitedTo(scope)}.`);
}

/** The answer is the same whether or not the workflow exists. */
export function requireWorkflow(scope: Scope, workflow: string): void {
  if (!scope || reaches(scope, workflow)) return;
  throw new Problem('token_not_authorized', outOfReach(scope, workflow));
}

export const mayRead = ({ caller }: Context, workflow: string): boolean => reaches(scopeFor(caller, 'read'), workflow);

/** A run that the caller may not read does not exist for it. */
export async function requireRuns(context: Context, ids: readonly string[]): Promise<void> {
  if (!context.scope) return;
  for (const [at, run] of (await findRuns(context.engine, ids)).entries()) {
    if (!run || !mayRead(context, run.workflow)) noSuchRun(ids[at] as string);
    requireWorkflow(context.scope, run.workflow);
  }
}

/** Those of the runs that exist and that the caller reaches. One that it may only read gets its refusal in `errors`. */
export async function viewRunsWithin(
  context: Context,
  ids: readonly string[],
  errors?: Map<string, string | null>,
): Promise<RunView[]> {
  const { engine, scope } = context;
  return (await viewRuns(engine, ids)).filter(({ id, workflow }) => {
    if (!scope || reaches(scope, workflow)) return true;
    if (mayRead(context, workflow)) errors?.set(id, outOfReach(scope, workflow));
    return false;
  });
}

/** Checks the run or the workflow that the input names, as the operation declares. */
export async function checkScope({ scope }: Operation, input: object, context: Context): Promise<void> {
  const { run, workflow } = input as { run: string; workflow: string };
  if (scope === 'workflow') requireWorkflow(context.scope, workflow);
  if (scope === 'run') await requireRuns(context, [run]);
}
