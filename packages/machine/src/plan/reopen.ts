import type { Path, Plan, StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { Refusal } from '../replay/checks.ts';
import type { Branch, ForkFrame } from '../state/branch.ts';
import { Agenda } from './agenda.ts';
import { followersOf, idsOf, nodeOf } from './reach.ts';
import { Results } from './results.ts';

/**
 * Readies a run that has another's results to start at a step of its graph: drops that step's, and all that wait for it.
 * The counts of loops start afresh only if one of those is a loop's end.
 */
export function startInGraph(context: Context, root: Branch, path: Path): void {
  let step = context.step(path);
  while (context.step(step.parent ?? '').parent !== null) step = context.step(step.parent ?? '');
  const { plan, bodies } = context.step(step.parent ?? '', 'fork') as StepOf<'fork'> & { plan: Plan };
  const again = new Set([bodies.indexOf(step.path)]);
  for (const one of again) for (const follower of followersOf(plan)[one] ?? []) again.add(follower);
  const nodes = [...again].map((one) => nodeOf(plan, one));
  new Results(context, root, plan).write(nodes.flatMap(idsOf));
  context.enter(root, nodes.some(({ repeats }) => repeats) ? context.program.first : step.parent);
}

/** Refuses a corrected file in which a step that has begun waits for one that has not ended. */
export function checkDependencies(context: Context, owner: Branch, frame: ForkFrame): void {
  const { plan, started, unended } = new Agenda(context, owner, frame);
  const open = new Set(unended);
  const early = unended.find((index) => started.has(index) && nodeOf(plan, index).after.some((one) => open.has(one)));
  if (early === undefined) return;
  const { id } = nodeOf(plan, early);
  throw new Refusal(
    `This file makes "${id}" wait for a step that has not run. A new run can start there with --from ${id}.`,
  );
}

/** A corrected file may have changed the dependencies. Failures from before are forgotten, since those steps run again. */
export function reopenPlan(context: Context, owner: Branch, frame: ForkFrame): void {
  const agenda = new Agenda(context, owner, frame);
  agenda.counts.failure = undefined;
  frame.isHeldBack ||= agenda.counts.isOver;
  agenda.recount();
  new Results(context, owner, agenda.plan).write(agenda.unended.map((index) => nodeOf(agenda.plan, index).id));
}
