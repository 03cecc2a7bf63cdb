import { formatDuration } from '@stepwell/language';
import { leaveBatch } from './batch/gather.ts';
import { CLEAN_UP_MS, type Context } from './context.ts';
import { markStep } from './replay/mark.ts';
import { endPause, pausedBranches } from './replay/pause.ts';
import { continueReplay } from './replay/restore.ts';
import { type Branch, type Completion, type ForkFrame, type Frame, ROOT } from './state/branch.ts';
import { resumeTry } from './steps/try.ts';

const WHOLE_BRANCH = -1;
const INTERRUPTED: Completion = { kind: 'interrupted' };

const isCleaningUp = (frame: Frame): boolean => frame.kind === 'try' && frame.phase === 'finally';

/**
 * How far a cancel or a timeout has to unwind the branch now: to the frame with this index, or wholly.
 * A running `finally` holds back every interruption from outside it.
 */
export function unwindTarget({ frames, stop }: Branch): number | undefined {
  let target: number | undefined;
  for (let index = frames.length - 1; index >= 0; index -= 1) {
    const frame = frames[index] as Frame;
    if (frame.isExpired) target = index;
    if (isCleaningUp(frame)) return target;
  }
  return stop ? WHOLE_BRANCH : target;
}

/**
 * Acts on a branch that was just marked as stopped or expired. Its task and its children are cancelled in this very
 * transition, not at its turn, so that no attempt starts after the checkpoint that holds the cancel.
 */
export function interrupt(context: Context, branch: Branch): void {
  boundCleanUp(context, branch);
  if (unwindTarget(branch) === undefined) return;
  const { cursor } = branch;
  const frame = branch.frames.at(-1);
  if (cursor.kind === 'await') {
    if (cursor.isCancelling) return;
    cursor.isCancelling = true;
    if (cursor.carrier !== undefined) leaveBatch(context, branch, cursor);
    else if (cursor.recalls === undefined) context.command({ kind: 'cancel', task: cursor.task });
    return;
  }
  if (cursor.kind === 'chore') {
    context.clearTimer(cursor.task);
    branch.cursor = cursor.chore === 'results' ? { kind: 'join' } : { kind: 'nameItems', path: frame?.path ?? '' };
  }
  if (cursor.kind === 'paused') {
    context.clearTimer(cursor.pause);
    endPause(context, cursor.pause);
  }
  if (cursor.kind === 'backOff' || cursor.kind === 'gate') {
    context.clearTimer(cursor.task);
    if (branch.replay) continueReplay(context, branch);
    else {
      markStep(branch, frame?.path ?? '');
      context.leave(branch, INTERRUPTED);
    }
  }
  if (frame?.kind === 'fork') stopFork(context, branch, frame, INTERRUPTED);
  context.state.enqueue(branch);
}

export function stopBranch(context: Context, branch: Branch, reason: NonNullable<Branch['stop']>): void {
  if (branch.stop) return;
  branch.stop = reason;
  interrupt(context, branch);
}

/** Starts no more of a fork's branches and cancels those that run. `exit` is how the fork is left after that. */
export function stopFork(context: Context, parent: Branch, frame: ForkFrame, exit: Completion): void {
  if (frame.exit) return;
  frame.exit = exit;
  // A carrier ends with the last item that wants its batch.
  const branches = context.state.childrenOf(parent.id).filter((id) => !context.state.peek(id)?.batch);
  for (const id of branches) stopBranch(context, context.state.open(id), 'cancel');
}

/** Gives a deadline to each `finally` that holds back an interruption, so that no run is beyond cancelling. */
function boundCleanUp(context: Context, branch: Branch): void {
  let isWaitedFor = branch.stop !== undefined;
  for (const frame of branch.frames) {
    if (isWaitedFor && isCleaningUp(frame) && frame.timer === undefined && !frame.isExpired && !frame.isOverdue) {
      const cleanUp = context.step(context.step(frame.path, 'try').finally ?? '');
      const policy = cleanUp.kind === 'call' ? { ...cleanUp.policy, ...cleanUp.guard } : cleanUp.guard;
      if (policy?.timeoutMs === undefined) context.startTimeout(branch, frame);
    }
    isWaitedFor ||= frame.isExpired === true;
  }
}

/** A `finally` that waits for a person's word holds back a cancel as long as any other. No other timer runs in a pause. */
export function boundPause(context: Context): void {
  const { state, world } = context;
  const { header } = state;
  if (header.pauseTimer === 'over') return;
  const isHeld = header.pausedBy && state.peek(ROOT)?.stop && pausedBranches(context).length > 0;
  if (!isHeld && header.pauseTimer !== undefined) {
    context.clearTimer(header.pauseTimer);
    header.pauseTimer = undefined;
  } else if (isHeld && header.pauseTimer === undefined) {
    header.pauseTimer = state.nextNumber();
    context.command({ kind: 'setTimer', task: header.pauseTimer, dueAt: world.now + CLEAN_UP_MS });
  }
}

/** Once that time is over, times out each `finally` in which a replay has paused. Says whether there was one. */
export function endPausedCleanUps(context: Context): boolean {
  const { state } = context;
  const paused = state.header.pauseTimer === 'over' ? pausedBranches(context) : [];
  for (const { id } of paused.flatMap((branch) => state.lineageOf(branch))) {
    const branch = state.open(id);
    for (const frame of branch.frames.filter(isCleaningUp)) frame.isExpired = true;
    interrupt(context, branch);
  }
  return paused.length > 0 && pausedBranches(context).length === 0;
}

/** Takes one frame off an interrupted branch. `except` and `retry` are passed over; `finally` runs. */
export function unwindFrame(context: Context, branch: Branch, frame: Frame, target: number): void {
  if (branch.frames.length - 1 === target) {
    frame.isExpired = undefined;
    const step = context.step(frame.path);
    const what = frame.kind === 'try' ? '"finally"' : 'the step';
    context.fail(branch, step, {
      code: 'timeout',
      message: `${what} timed out after ${formatDuration(context.limitOf(frame))}`,
    });
  } else if (frame.kind === 'try') {
    resumeTry(context, branch, frame, INTERRUPTED);
    boundCleanUp(context, branch);
  } else context.exit(branch, INTERRUPTED);
}
