import type { Path } from '@stepwell/language';
import type { Context } from '../context.ts';
import { mayHaveHadEffect } from '../failure.ts';
import { keyOf, requestLock, requestTurn } from '../gates.ts';
import { roundOf } from '../journal/rounds.ts';
import { clearMark, pathOfMark } from '../replay/mark.ts';
import { retryDelayMs } from '../retry.ts';
import type { Branch, Completion, FrameOf } from '../state/branch.ts';

/** Starts an attempt at a step whose policy the machine keeps. */
export function startAttempt(context: Context, branch: Branch, frame: FrameOf<'guard'>): void {
  const { lock, throttle } = context.step(frame.path).guard ?? {};
  frame.attempt += 1;
  frame.throttle = undefined;
  if (lock || throttle) branch.cursor = { kind: 'admit', path: frame.path };
  else startWork(context, branch, frame);
}

/** The lock comes first, or the turn would be over by the time that it is held. */
export function admit(context: Context, branch: Branch, frame: FrameOf<'guard'>): void {
  const { path } = frame;
  const { lock, throttle } = context.step(path).guard ?? {};
  if (lock && !branch.locks?.some((held) => held.path === path)) {
    if (!recallRefusal(context, branch, path))
      requestLock(context, branch, path, keyOf(context, branch, lock.key, "a lock's"), lock.timeoutMs);
  } else if (throttle && frame.throttle === undefined) {
    frame.throttle = keyOf(context, branch, throttle.key, "a throttle's");
    if (context.journal) frame.owesTurn = true;
    else requestTurn(context, branch, path, { key: frame.throttle, intervalMs: throttle.intervalMs });
  } else startWork(context, branch, frame);
}

/** A lock that was not had, and whose failure the run has handled, is not had in an onward pass either. */
function recallRefusal(context: Context, branch: Branch, path: Path): boolean {
  const note = context.journal?.note('refused', branch.entry?.id ?? null, path, () => roundOf(context, branch));
  if (!note) return false;
  context.journal?.use(note);
  branch.isRecalling = true;
  context.raise(branch, note.facts.failure);
  return true;
}

/** The step's `timeout` leaves out what it waited for. */
export function startWork(context: Context, branch: Branch, frame: FrameOf<'guard'>): void {
  if (context.step(frame.path).guard?.timeoutMs !== undefined) context.startTimeout(branch, frame);
  branch.cursor = { kind: 'execute', path: frame.path };
}

function withDoubt({ mark }: Branch, completion: Completion): Completion {
  if (completion.kind !== 'failure') return completion;
  if (mark?.failure) mark.failure = { ...mark.failure, isInDoubt: true };
  return { kind: 'failure', failure: { ...completion.failure, isInDoubt: true } };
}

export function resumeGuard(context: Context, branch: Branch, frame: FrameOf<'guard'>, completion: Completion): void {
  const policy = context.step(frame.path).guard?.retry;
  const delayMs =
    completion.kind === 'failure'
      ? retryDelayMs(context, branch, policy, frame.attempt, completion.failure)
      : undefined;
  if (delayMs === undefined) {
    context.exit(branch, frame.isInDoubt ? withDoubt(branch, completion) : completion);
    return;
  }
  const { mark } = branch;
  if (mark && branch.frames.length <= mark.depth) {
    clearMark(context, branch, 'superseded');
    if (mark.isRejoin && pathOfMark(mark) === frame.path)
      [branch.reusedKey, branch.reusedDraws] = [mark.keyTask, mark.drawn];
  }
  context.clearTimer(frame.timer);
  frame.timer = undefined;
  // It goes first, so that the order of the stored keys does not depend on when the state was last loaded.
  const next: FrameOf<'guard'> =
    completion.kind === 'failure' && mayHaveHadEffect(completion.failure) ? { isInDoubt: true, ...frame } : frame;
  branch.frames[branch.frames.length - 1] = next;
  if (branch.isRecalling) startAttempt(context, branch, next);
  else branch.cursor = { kind: 'backOff', task: context.setTimer(branch, delayMs) };
}
