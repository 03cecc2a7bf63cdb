// What a caller who is limited to some workflows may replay, and learn of it.
import type { ReplayPlan } from '@stepwell/contract';
import { reaches, type Scope } from '@stepwell/engine';
import { type Db, listWorkflowsAbove, type RunSummary } from '@stepwell/store';
import { Problem } from '../errors.ts';

/** Replaying a child, or forking it, changes the runs above it. Its own children are part of its work. */
export async function checkReach(db: Db, runs: readonly RunSummary[], scope: Scope): Promise<void> {
  for (const { key, id } of scope ? runs.filter(({ parent }) => parent !== null) : []) {
    if ((await listWorkflowsAbove(db, key)).every((workflow) => reaches(scope, workflow))) continue;
    throw new Problem('token_not_authorized', `Run ${id} is part of a run whose workflow this token does not reach.`);
  }
}

/** Children of other workflows are counted, and not described. */
export function planWithin(plan: ReplayPlan, scope: Scope): ReplayPlan {
  const runs = plan.runs.filter(({ workflow }) => reaches(scope, workflow));
  return { ...plan, runs, moreRuns: plan.moreRuns + plan.runs.length - runs.length };
}
