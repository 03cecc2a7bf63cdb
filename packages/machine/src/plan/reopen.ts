import type { Path, Plan, Program, Step, StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { stepsByPath } from '../program.ts';
import { Refusal } from '../replay/checks.ts';
import { stepsFrom, topOf } from '../replay/region.ts';
import { type Branch, type ForkFrame, ROOT } from '../state/branch.ts';
import type { State } from '../state/state.ts';
import { Agenda } from './agenda.ts';
import { followersOf, idsOf, nodeOf } from './reach.ts';
import { Results } from './results.ts';

/**
 * Readies a run that has another's results to start at a step of its graph: drops that step's, and all that wait for it.
 * The counts of loops start afresh only if one of those is a loop's end.
 */
export function startInGraph(context: Context, root: Branch, path: Path): void {
  const { graph, again } = nodesFrom(context.program, path);
  const nodes = [...again].map((one) => nodeOf(graph.plan, one));
  new Results(context, root, graph.plan).write(nodes.flatMap(idsOf));
  context.enter(root, nodes.some(({ repeats }) => repeats) ? context.program.first : graph.path);
}

/** The node of the run's own graph that holds a step. */
function nodeAround(program: Program, path: Path): Step | undefined {
  const step = stepsByPath(program).get(path);
  const around = stepsByPath(program).get(step?.parent ?? '');
  return around && around.parent !== null ? nodeAround(program, around.path) : step;
}

/** The nodes that a run which starts at this step runs. */
function nodesFrom(program: Program, path: Path) {
  const graph = topOf(program, path) as StepOf<'fork'> & { plan: Plan };
  const again = new Set([graph.bodies.indexOf(nodeAround(program, path)?.path ?? '')]);
  for (const one of again) for (const follower of followersOf(graph.plan)[one] ?? []) again.add(follower);
  return { graph, again };
}

/** Gives a test of whether a run that starts at `from` may get by without a step. */
export function isBeforeStart(program: Program, from: Path): (path: Path) => boolean {
  if (stepsByPath(program).get(from)?.parent !== null) {
    const { graph, again } = nodesFrom(program, from);
    return (path) => !again.has(graph.bodies.indexOf(nodeAround(program, path)?.path ?? ''));
  }
  const ahead = new Set(stepsFrom(program, from).map(({ path }) => path));
  const hasJumps = program.steps.some(({ next }) => next?.kind === 'step');
  return (path) => hasJumps || !ahead.has(path);
}

/** Refuses a corrected file in which a step that has begun waits for one that has not ended. */
export function checkDependencies(program: Program, state: State, frame: ForkFrame): void {
  const { plan, started, unended } = new Agenda({ program, state }, state.peek(ROOT) as Branch, frame);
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
