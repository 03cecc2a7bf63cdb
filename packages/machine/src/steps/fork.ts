import { checkLimit, encode, evaluate, rowsOf, shorten, ValueError } from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import { flushBatches } from '../batch/flush.ts';
import { canMoveBatches, hasRoomForItem, moveBatches } from '../batch/slots.ts';
import type { Context } from '../context.ts';
import { failureAt } from '../failure.ts';
import { alignFork } from '../journal/align.ts';
import { closePlan, openPlan } from '../plan/plan.ts';
import { setMark } from '../replay/mark.ts';
import { closeResults, keepPast } from '../replay/past.ts';
import { pauseAt } from '../replay/pause.ts';
import { continueReplay } from '../replay/restore.ts';
import { keepFinished } from '../replay/sealed.ts';
import { checkRows, collectResults } from '../rows/chores.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, type ForkFrame, HIDDEN, ROOT } from '../state/branch.ts';
import { hasUnstarted, keepLastResult, startBranch, stopForLimit } from './branches.ts';
import { cancelItems, listItems, reviveItems } from './listing.ts';
import { evaluateList } from './loop.ts';
import { itemsFailed, mostFailures } from './tolerance.ts';

type Fork = StepOf<'fork'>;

/** Branches started in one turn of their parent, so that a very wide fan-out can yield between turns. */
const STARTS_PER_TURN = 500;

export function executeFork(context: Context, branch: Branch, step: Fork): void {
  const { state, world } = context;
  const limit = evaluate(step.limit, new BranchScope(context, branch));
  if (typeof limit !== 'number' || !Number.isInteger(limit) || limit < 1) {
    throw new ValueError(`"concurrencyLimit" must be a whole number from 1, but is ${shorten(encode(limit), 60)}`);
  }
  const items = step.over && evaluateList(context, branch, step.over);
  const rows = rowsOf(items);
  if (rows) checkRows(context, step, rows);
  const total = (rows ?? (Array.isArray(items) ? items : step.bodies)).length;
  if (items && !rows) checkLimit(world.limits, 'fanOutItems', total, 'the fan-out');

  const frame: ForkFrame = {
    kind: 'fork',
    path: step.path,
    id: state.header.entries,
    total,
    limit,
    isCollecting: step.result !== undefined,
    isOverRows: rows && true,
    listed: 0,
    started: 0,
    running: 0,
    failed: 0,
  };
  state.header.entries += Math.max(total, 1);
  branch.frames.push(frame);
  if (step.plan) openPlan(context, branch, frame, step.plan);
  if (items) state.variables.set(branch.id, HIDDEN.items(frame), items, world.limits);
  if (step.over?.key) state.variables.set(branch.id, HIDDEN.keys(frame), []);
  if (rows || step.over?.key) branch.cursor = { kind: 'nameItems', path: step.path };
  else openFork(context, branch, frame);
}

export function openFork(context: Context, branch: Branch, fresh: ForkFrame): void {
  const [step, { journal }] = [context.step(fresh.path, 'fork'), context];
  const frame = journal ? alignFork(context, journal, branch, fresh, step) : fresh;
  if ('message' in frame) {
    pauseAt(context, branch, step, frame);
    return;
  }
  if (step.result !== undefined && !frame.isOverRows) {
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
  if (!frame.exit && reviveItems(context, frame)) return true;
  if (!frame.exit && !frame.reading && frame.listed < frame.total) {
    listItems(context, parent, frame);
    return true;
  }
  if (frame.batches) moveBatches(context, frame, STARTS_PER_TURN);
  const hasMore = (): boolean => !frame.exit && hasUnstarted(frame);
  const hasWork = (): boolean => hasMore() && hasRoomForItem(context, frame);
  try {
    for (let count = 0; count < STARTS_PER_TURN && hasWork() && !context.wanted; count += 1)
      startBranch(context, parent, frame, step);
  } catch (error) {
    stopForLimit(context, parent, frame, error);
  }
  if (context.wanted) return true;
  if (frame.batches && !hasWork()) flushBatches(context, parent, frame, hasMore());
  const isDone = frame.running === 0 && !hasWork();
  if (isDone) close(context, parent, frame, step);
  else {
    context.state.dequeue(parent);
    if (hasWork() || canMoveBatches(context, frame)) context.state.enqueue(parent);
  }
  return isDone;
}

function close(context: Context, parent: Branch, frame: ForkFrame, step: Fork): void {
  const { variables } = context.state;
  if (collectResults(context, parent, frame, step)) return;
  if (frame.heldExit && !frame.exit) leaveHeld(parent, frame, step);
  if ((frame.exit || frame.plan) && cancelItems(context, parent, frame)) return;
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

  const hasFailed = frame.failed > (step.onError === 'continue' ? 0 : mostFailures(step, frame));
  if (frame.exit ? frame.exit.kind !== 'return' : hasFailed) {
    const mark = setMark(parent, { kind: 'join' });
    if (frame.exit?.kind === 'failure') mark.failure ??= frame.exit.failure;
  }
  if (frame.exit) {
    context.exit(parent, frame.exit);
    return;
  }
  const results = variables.get(parent.id, HIDDEN.results(frame));
  if (!hasFailed) keepFinished(context, frame, step);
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
