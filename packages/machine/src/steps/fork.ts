import { checkLimit, encode, evaluate, formatCount, shorten, ValueError } from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { type Failure, failureAt } from '../failure.ts';
import { alignFork, digestsOf, idOf } from '../journal/align.ts';
import { stageOf } from '../ledger.ts';
import { closePlan, openPlan } from '../plan/plan.ts';
import { setMark } from '../replay/mark.ts';
import { closeResults, keepPast } from '../replay/past.ts';
import { pauseAt } from '../replay/pause.ts';
import { continueReplay } from '../replay/restore.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, type ForkFrame, HIDDEN, ROOT } from '../state/branch.ts';
import { hasUnstarted, keepLastResult, startBranch, stopForLimit } from './branches.ts';
import { evaluateList } from './loop.ts';

type Fork = StepOf<'fork'>;

/** Branches started in one turn of their parent, so that a very wide fan-out can yield between turns. */
const STARTS_PER_TURN = 500;
/** Items entered in the ledger by one checkpoint. */
const LISTED_AT_ONCE = 5000;

export function executeFork(context: Context, branch: Branch, step: Fork): void {
  const { state, world } = context;
  const limit = evaluate(step.limit, new BranchScope(context, branch));
  if (typeof limit !== 'number' || !Number.isInteger(limit) || limit < 1) {
    throw new ValueError(`"concurrencyLimit" must be a whole number from 1, but is ${shorten(encode(limit), 60)}`);
  }
  const items = step.over && evaluateList(context, branch, step.over);
  if (items) checkLimit(world.limits, 'fanOutItems', items.length, 'the fan-out');

  const total = (items ?? step.bodies).length;
  const frame: ForkFrame = {
    kind: 'fork',
    path: step.path,
    id: state.header.entries,
    total,
    limit,
    isCollecting: step.result !== undefined,
    listed: 0,
    started: 0,
    running: 0,
    failed: 0,
  };
  state.header.entries += Math.max(total, 1);
  branch.frames.push(frame);
  if (step.plan) openPlan(context, branch, frame, step.plan);
  if (items) state.variables.set(branch.id, HIDDEN.items(frame), items, world.limits);
  if (step.over?.key) {
    state.variables.set(branch.id, HIDDEN.keys(frame), []);
    branch.cursor = { kind: 'nameItems', path: step.path };
  } else openFork(context, branch, frame);
}

export function openFork(context: Context, branch: Branch, fresh: ForkFrame): void {
  const [step, { journal }] = [context.step(fresh.path, 'fork'), context];
  const frame = journal ? alignFork(context, journal, branch, fresh, step) : fresh;
  if ('message' in frame) {
    pauseAt(context, branch, step, frame);
    return;
  }
  if (step.result !== undefined) {
    context.state.variables.set(
      branch.id,
      HIDDEN.results(frame),
      new Array(frame.total).fill(null),
      context.world.limits,
    );
  }
  branch.cursor = { kind: 'join' };
}

/** Starts branches for the free slots, and leaves the fork once none is running or left. Says whether to go on. */
export function join(context: Context, parent: Branch, frame: ForkFrame): boolean {
  const step = context.step(frame.path, 'fork');
  if (!frame.exit && frame.listed < frame.total) {
    list(context, parent, frame, step);
    return true;
  }
  const hasWork = (): boolean => !frame.exit && hasUnstarted(frame) && frame.running < frame.limit;
  try {
    for (let count = 0; count < STARTS_PER_TURN && hasWork(); count += 1) startBranch(context, parent, frame, step);
  } catch (error) {
    stopForLimit(context, parent, frame, error);
  }
  const isDone = frame.running === 0 && !hasWork();
  if (isDone) close(context, parent, frame, step);
  else {
    context.state.dequeue(parent);
    if (hasWork()) context.state.enqueue(parent);
  }
  return isDone;
}

/** Enters the next items in the ledger, as pending. */
function list(context: Context, parent: Branch, frame: ForkFrame, step: Fork): void {
  const from = frame.listed;
  frame.listed = Math.min(frame.total, from + LISTED_AT_ONCE);
  const keys = (context.state.variables.get(parent.id, HIDDEN.keys(frame)) as string[] | undefined)?.slice(
    from,
    frame.listed,
  );
  const [first] = step.bodies;
  const digests = digestsOf(context, parent, frame, from, frame.listed);
  const within = parent.item ?? null;
  const changedId = (at: number): number | null => {
    const id = idOf(context, parent, frame, from + at);
    const row = context.journal?.item(id);
    const isSame = row?.key === (keys?.[at] ?? String(from + at)) && row.within === within;
    return isSame && (!row.digest || row.digest === digests?.[at]) ? null : id;
  };
  context.command({
    kind: 'listItems',
    fork: frame.id,
    path: step.path,
    parent: parent.entry?.id ?? null,
    within,
    isItem: step.over !== undefined,
    stage: stageOf(first ? context.step(first) : step),
    from,
    to: frame.listed,
    keys,
    digests,
    ids: frame.isRedone && Array.from({ length: frame.listed - from }, (_, at) => changedId(at)),
  });
  context.mustYield = frame.listed < frame.total;
}

function close(context: Context, parent: Branch, frame: ForkFrame, step: Fork): void {
  const { variables } = context.state;
  if (frame.heldExit && !frame.exit) leaveHeld(parent, frame, step);
  if (frame.exit || frame.plan)
    context.command({ kind: 'moveItems', fork: frame.id, from: frame.id, was: 'pending', state: 'cancelled' });
  variables.unset(ROOT, HIDDEN.reopened(frame.id));
  if (!frame.isPast) parent.place = frame.place ?? parent.place;
  if (frame.plan) {
    closePlan(context, parent, frame);
    return;
  }
  const hasDead = frame.failed + (frame.givenUp ?? 0) > 0;
  if (!hasDead && !frame.exit) variables.unset(ROOT, HIDDEN.past(frame.id));
  else if (hasDead && !frame.isPast) keepPast(context, parent, frame, step);
  if (frame.isPast) {
    closeResults(context, parent, frame, step);
    continueReplay(context, parent);
    return;
  }

  const hasFailed = frame.failed > 0 && step.onError !== 'ignore';
  if (frame.exit ? frame.exit.kind !== 'return' : hasFailed) {
    const mark = setMark(parent, { kind: 'join' });
    if (frame.exit?.kind === 'failure') mark.failure ??= frame.exit.failure;
  }
  if (frame.exit) {
    context.exit(parent, frame.exit);
    return;
  }
  const results = variables.get(parent.id, HIDDEN.results(frame));
  context.pop(parent);
  parent.cursor = { kind: 'execute', path: step.path };
  if (step.result !== undefined) {
    new BranchScope(context, parent).write(step.result, results ?? []);
    keepLastResult(context, parent, results ?? []);
  }
  if (hasFailed) context.fail(parent, step, itemsFailed(frame, step));
  else context.finish(parent, step);
}

/** Branches that were held are still to do, so the fork is left as if it had been stopped. */
function leaveHeld(parent: Branch, frame: ForkFrame, step: Fork): void {
  frame.exit = frame.heldExit;
  if (frame.exit?.kind === 'failure') return;
  const message = 'items that were cancelled have not been replayed';
  if (parent.held) parent.stop ??= 'cancel';
  else frame.exit = { kind: 'failure', failure: failureAt(step, { code: 'items_failed', message }) };
}

function itemsFailed({ failed, total, firstFailure }: ForkFrame, step: Fork): Failure {
  return {
    code: 'items_failed',
    message: `${formatCount(failed)} of ${formatCount(total)} ${step.over ? 'items' : 'branches'} failed; the first was ${firstFailure}`,
    detailsJson: JSON.stringify({ failed, total }),
  };
}
