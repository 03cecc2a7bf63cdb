// A fork whose branches are the steps of a dependency graph. It shares the fork's slots, cancelling and replay.
import { evaluate, ValueError, type ValueMap } from '@stepwell/expressions';
import { type Plan, ROUTE } from '@stepwell/language';
import type { Context } from '../context.ts';
import { failureAt, type StepFailure } from '../failure.ts';
import { stopFork } from '../interrupt.ts';
import { digestOfNodes } from '../replay/digest.ts';
import { setMark, supersede } from '../replay/mark.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, type Completion, type ForkFrame, ROOT } from '../state/branch.ts';
import { Agenda } from './agenda.ts';
import { idsOf, isPassedOver, nodeOf } from './reach.ts';
import { blockedResult, Results, resultOf } from './results.ts';

const NORMAL: Completion = { kind: 'normal' };

export function openPlan(context: Context, owner: Branch, frame: ForkFrame, plan: Plan): void {
  frame.plan = { digest: digestOfNodes(plan), ready: 0, completed: 0 };
  const [scope, name] = [new BranchScope(context, owner), plan.into[0]?.variable ?? ''];
  if (scope.read(name) === undefined) scope.writeRegardless(name, new Map());
  new Agenda(context, owner, frame).open();
}

/** Gives the next ready node, with its place; or skips it, and gives nothing. */
export function takeNode(
  context: Context,
  owner: Branch,
  frame: ForkFrame,
): { index: number; place: Branch['place'] } | undefined {
  const agenda = new Agenda(context, owner, frame);
  const { plan, next: index } = agenda;
  const place = agenda.placeOf(index);
  const results = new Results(context, owner, plan);
  // A run that starts in the middle has the results from before there.
  const kept = owner.origin ? undefined : results.of(nodeOf(plan, index).id);
  const result =
    kept ??
    (isPassedOver(plan, agenda.routes, index)
      ? resultOf('skipped', 'Skipped: conditional branch not matched')
      : results.judge(nodeOf(plan, index)));
  if (!result) return { index, place };
  if (!kept) skip(context, agenda, index, result);
  frame.started += 1;
  goOn(agenda, index, result, place);
  return undefined;
}

function skip(context: Context, { owner, frame, plan }: Agenda, index: number, result: ValueMap): void {
  new Results(context, owner, plan).write(idsOf(nodeOf(plan, index)), result);
  context.result.endings.push({ path: context.step(frame.path, 'fork').bodies[index] ?? '', status: 'skipped' });
}

/** Stores the result of a node's branch that has come to its end. Where that cannot be done, the branch fails. */
export function completeNode(context: Context, branch: Branch): boolean {
  const { fork, index } = branch.origin as NonNullable<Branch['origin']>;
  const { plan, bodies } = context.step(fork, 'fork');
  if (!plan) return true;
  const { id, result } = nodeOf(plan, index);
  try {
    const fields = evaluate(result, new BranchScope(context, branch)) as ValueMap;
    const owner = context.state.open(branch.origin?.parent ?? ROOT);
    new Results(context, owner, plan).write([id], new Map([...resultOf('completed'), ...fields]));
    return true;
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    context.fail(branch, context.step(bodies[index] ?? fork), { code: error.code, message: error.message });
    return false;
  }
}

/** Lets the graph go on from a node's end. Only one that completed releases its followers, so a replay can still run them. */
export function endNode(
  context: Context,
  owner: Branch,
  frame: ForkFrame,
  branch: Branch,
  ending: StepFailure | 'completed' | 'cancelled',
): void {
  const agenda = new Agenda(context, owner, frame);
  const { plan, counts } = agenda;
  const index = branch.origin?.index ?? 0;
  const { kind, path } = context.step(context.step(frame.path, 'fork').bodies[index] ?? '');
  const status = typeof ending === 'string' ? ending : 'failed';
  if (kind !== 'call' && (typeof ending === 'string' || ending.path !== path))
    context.result.endings.push({ path, status });
  if (ending === 'cancelled') return;
  const node = nodeOf(plan, index);
  const results = new Results(context, owner, plan);
  if (ending !== 'completed') {
    counts.failure ??= ending;
    if (plan.join === 'halt') frame.isHeldBack = true;
    if (plan.join === 'any' || plan.join === 'majority') results.write([node.id], resultOf('failed', ending.message));
    return;
  }

  const result = results.of(node.id) as ValueMap;
  if (node.repeats && result.get(ROUTE) === true) {
    results.write(agenda.repeat(index, node.repeats).flatMap((one) => idsOf(nodeOf(plan, one))));
    return;
  }
  counts.completed += 1;
  goOn(agenda, index, result, branch.place);
  if (plan.join === 'any') stopFork(context, owner, frame, NORMAL);
}

function goOn(agenda: Agenda, index: number, result: ValueMap, place: Branch['place']): void {
  const { targets } = nodeOf(agenda.plan, index);
  const route = result.get(ROUTE);
  if (targets && route !== undefined) {
    const target = route === null ? undefined : targets[Number(route)];
    agenda.choose(index, target ?? null);
    if (target === null) agenda.frame.isHeldBack = agenda.counts.isOver = true;
  }
  agenda.end(index, place);
}

/** A graph whose ending is settled lets its running steps finish, but does not wait for people. Says whether it stopped one. */
export function stopWaiting(context: Context): boolean {
  const { state } = context;
  const top = state.peek(ROOT)?.frames.at(-1);
  if (!state.isWaiting || top?.kind !== 'fork' || !top.plan) return false;
  for (const { id, frames } of state.branches) {
    const frame = frames.at(-1);
    if (frame?.kind !== 'fork' || !frame.plan || frame.exit) continue;
    const { join } = context.step(frame.path, 'fork').plan as Plan;
    const fatal = { halt: 1, all: 1, majority: frame.total / 2, any: frame.total }[join];
    if (!frame.isHeldBack && frame.failed < fatal) continue;
    const owner = state.open(id);
    stopFork(context, owner, frame, outcomeOf(context, new Agenda(context, owner, frame)));
    return true;
  }
  return false;
}

function outcomeOf(context: Context, { plan, frame, counts }: Agenda): Completion {
  const { failed, total, firstFailure, path } = frame;
  const isLenient = plan.join === 'any' || plan.join === 'majority';
  if (isLenient ? counts.completed > (plan.join === 'any' ? 0 : total / 2) : failed === 0) return NORMAL;
  if (!isLenient && counts.failure) return { kind: 'failure', failure: counts.failure };
  const first = counts.failure ? `${counts.failure.step}: ${counts.failure.message}` : firstFailure;
  const message = `${counts.completed} of ${total} steps completed, which is too few${first ? `; the first to fail was ${first}` : ''}`;
  return { kind: 'failure', failure: failureAt(context.step(path), { code: 'items_failed', message }) };
}

export function closePlan(context: Context, owner: Branch, frame: ForkFrame): void {
  const agenda = new Agenda(context, owner, frame);
  const completion = frame.exit ?? outcomeOf(context, agenda);
  // A new run can then start at any of the graph's steps.
  if (!owner.origin) context.keepVariables(frame.path);
  if (completion.kind !== 'normal') {
    const mark = setMark(owner, { kind: 'join' });
    if (completion.kind === 'failure') mark.failure ??= completion.failure;
    if (completion.kind === 'failure' && completion.failure.path === frame.path)
      context.noteFailure(owner, completion.failure);
  } else if (agenda.plan.join !== 'halt') {
    // Failures that the join has passed over need nobody's attention.
    supersede(context, frame.id);
    const results = new Results(context, owner, agenda.plan);
    const left = frame.exit ? resultOf('skipped', 'Cancelled: another step completed first') : blockedResult();
    const { started } = agenda;
    for (const index of agenda.unended) {
      const node = nodeOf(agenda.plan, index);
      if (!started.has(index)) skip(context, agenda, index, left);
      else
        results.write(
          idsOf(node).filter((id) => !results.of(id)),
          left,
        );
    }
  }
  context.exit(owner, completion);
}
