import { evaluate, toPlain, type Value, ValueError, type ValueMap } from '@stepwell/expressions';
import type { Context } from '../context.ts';
import { mayHaveHadEffect } from '../failure.ts';
import { locksAround, requestLock } from '../gates.ts';
import { reopenPlan } from '../plan/reopen.ts';
import { stepsByPath } from '../program.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, type ForkFrame, HIDDEN, type Lock, type Mark, ROOT } from '../state/branch.ts';
import { startWork } from '../steps/guard.ts';
import { mostFailures } from '../steps/tolerance.ts';
import { askOrCorrect } from './approvals.ts';
import { awaitAside } from './children.ts';
import { unpark } from './parking.ts';
import { enclosingVariables, pastOf, reopenResults } from './past.ts';

/** For a past fan-out whose own limit can no longer be worked out. */
const PAST_LIMIT = 20;

/** Puts a branch back where it was marked. Retries and timeouts start afresh, as the current program has them. */
function restore(context: Context, branch: Branch, mark: Mark): void {
  branch.mark = undefined;
  branch.stop = undefined;
  branch.frames.length = 0;
  for (const frame of mark.frames) {
    if (frame.kind === 'guard') continue;
    if (context.step(frame.path).guard) {
      const before = mark.frames.find(({ path }) => path === frame.path);
      const guard = {
        kind: 'guard',
        path: frame.path,
        attempt: 1,
        throttle: before?.kind === 'guard' ? before.throttle : undefined,
        owesTurn: before?.kind === 'guard' ? before.owesTurn : undefined,
      } as const;
      branch.frames.push(guard);
      startWork(context, branch, guard);
    }
    branch.frames.push({
      ...frame,
      timer: undefined,
      isExpired: undefined,
      ...(frame.kind === 'fork' && { exit: undefined }),
    });
  }
  const { cursor } = mark;
  // The step only has to end, which takes its guard off.
  if (cursor.kind === 'receive' && context.step(cursor.path).guard)
    branch.frames.push({ kind: 'guard', path: cursor.path, attempt: 1 });
  branch.cursor = cursor.kind === 'execute' || cursor.kind === 'admit' ? { kind: 'enter', path: cursor.path } : cursor;
  branch.reusedKey = mark.keyTask;
  branch.reusedDraws = mark.drawn;
  branch.isInDoubt = isInDoubt(context, mark) || undefined;
  branch.isRevisiting = (cursor.kind === 'enter' && mark.failure?.path === cursor.path) || undefined;
  branch.assigned = mark.assigned;
  const frame = branch.frames.at(-1);
  if (frame?.kind === 'fork' && cursor.kind === 'join') reopenFork(context, branch, frame);
  context.state.enqueue(branch);
}

/** Whether the mark is at a call that was cut off, or that failed and may have had its effect. */
function isInDoubt(context: Context, { cursor, failure, keyTask, isInDoubt }: Mark): boolean {
  if (cursor.kind !== 'enter' || context.step(cursor.path).kind !== 'call') return false;
  return isInDoubt ?? (failure ? failure.path === cursor.path && mayHaveHadEffect(failure) : keyTask !== undefined);
}

/** A corrected file may have changed it. */
export function currentLimit(context: Context, parent: Branch, frame: ForkFrame): number {
  try {
    const limit = evaluate(context.step(frame.path, 'fork').limit, new BranchScope(context, parent));
    return Number.isInteger(limit) && Number(limit) >= 1 ? Number(limit) : frame.limit;
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    return frame.limit;
  }
}

/** Readies a fork to run the branches that the replay chose, and then those that never began. */
function reopenFork(context: Context, parent: Branch, frame: ForkFrame): void {
  const { variables } = context.state;
  const chosen = variables.get(ROOT, HIDDEN.reopened(frame.id)) as ValueMap | undefined;
  const step = context.step(frame.path, 'fork');
  Object.assign(frame, { heldExit: undefined, holdsCancelled: undefined, isCollected: undefined, revived: undefined });
  if (frame.reading) frame.reading.isBroken = undefined;
  frame.givenUp = Number(chosen?.get('givenUp') ?? 0);
  frame.limit = currentLimit(context, parent, frame);
  frame.failed = Number(chosen?.get('stillDead') ?? 0);
  frame.firstFailure = String(chosen?.get('firstFailure') ?? '') || undefined;
  // With a failure left in it, a fork that stops on one is bound to stop again: only the chosen failures run.
  frame.isHeldBack = frame.failed > mostFailures(step, frame) || undefined;
  const branches = (chosen?.get('branches') ?? []) as Value[];
  const count = frame.isHeldBack ? Number(chosen?.get('deadChosen')) : branches.length;
  frame.reopened = { next: 0, count };
  // A dead item stays so until its turn, and keeps its cause if that never comes.
  for (const stored of branches.slice(Number(chosen?.get('deadChosen')), count))
    context.command({ kind: 'item', id: unpark(stored).parked.entry.id, state: 'pending' });
  if (frame.plan) reopenPlan(context, parent, frame);
  else if (!frame.isHeldBack && !frame.isPast && !frame.isRedone && frame.started < frame.listed)
    frame.revived = frame.started;
}

/** Starts the next chosen branch of a reopened fork. */
export function startReopened(context: Context, parent: Branch, frame: ForkFrame, next: number): Branch {
  const { state } = context;
  const branches = (state.variables.get(ROOT, HIDDEN.reopened(frame.id)) as ValueMap).get('branches') as Value[];
  const { parked, variables } = unpark(branches[next] ?? null);
  const { index, mark, past = [], pass: _, ...rest } = parked;
  const branch: Branch = {
    ...rest,
    id: state.nextNumber(),
    origin: { parent: parent.id, fork: frame.path, index },
    frames: [],
    cursor: mark.cursor,
    replay: { past, mark, resume: mark },
  };
  for (const [name, value] of [...(frame.isPast ? enclosingVariables(context, parent, frame.id) : []), ...variables])
    state.variables.set(branch.id, name, value);
  state.add(branch);
  continueReplay(context, branch);
  return branch;
}

/** The locks of the steps that a mark is inside of. A step that starts again takes its own. */
function locksOf(mark: Mark | undefined): Lock[] {
  return (
    mark?.locks?.filter((lock) => mark.frames.some(({ kind, path }) => kind !== 'guard' && path === lock.path)) ?? []
  );
}

/** Makes the branch hold these locks and no others, one request at a time. Says whether it has them all. */
function retakeLocks(context: Context, branch: Branch, locks: readonly Lock[]): boolean {
  const wanted = locks.filter(({ path }) => stepsByPath(context.program).get(path)?.guard?.lock);
  const isAmong = (list: readonly Lock[], { path, key }: Lock): boolean =>
    list.some((one) => one.path === path && one.key === key);
  context.unlock(branch, (lock) => !isAmong(wanted, lock));
  const lacking = wanted.find((lock) => !isAmong(locksAround(context.state, branch), lock));
  if (lacking) requestLock(context, branch, lacking.path, lacking.key);
  return !lacking;
}

/** A reopened branch takes the fan-outs and children that it had gone past, one after another, and then goes on where it stopped. */
export function continueReplay(context: Context, branch: Branch): void {
  const plan = branch.replay;
  if (!plan) return;
  const id = branch.stop ? undefined : plan.past[0];
  branch.frames.length = 0;
  context.state.enqueue(branch);
  if (id === undefined && plan.resume && !branch.stop && askOrCorrect(context, branch)) return;
  const locks =
    id === undefined
      ? locksOf(branch.stop ? undefined : plan.resume)
      : (toPlain(pastOf(context, id)?.get('locks') ?? []) as Lock[]);
  if (!retakeLocks(context, branch, locks)) return;
  if (id !== undefined) {
    plan.past.shift();
    const path = String(pastOf(context, id)?.get('path'));
    if (id < 0) {
      awaitAside(context, branch, path, -id);
      return;
    }
    const isOverRows = pastOf(context, id)?.has('rows') || undefined;
    const counts = { total: 0, listed: 0, started: 0, running: 0, failed: 0 };
    const frame: ForkFrame = { kind: 'fork', path, id, ...counts, limit: PAST_LIMIT, isPast: true, isOverRows };
    branch.frames.push(frame);
    branch.cursor = { kind: 'join' };
    reopenResults(context, branch, frame, context.step(path, 'fork'));
    reopenFork(context, branch, frame);
    return;
  }
  branch.replay = undefined;
  if (plan.resume && !branch.stop) restore(context, branch, plan.resume);
  else {
    branch.mark = plan.mark;
    branch.cursor = branch.origin ? { kind: 'leave', completion: { kind: 'interrupted' } } : { kind: 'conclude' };
  }
}
