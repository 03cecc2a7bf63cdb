import type { Context } from '../context.ts';
import { clearMark } from '../replay/mark.ts';
import { retryDelayMs } from '../retry.ts';
import type { Branch, Completion, FrameOf } from '../state/branch.ts';

/** Starts an attempt at a step whose `retry` and `timeout` the machine keeps. */
export function startAttempt(context: Context, branch: Branch, frame: FrameOf<'guard'>): void {
  const timeoutMs = context.step(frame.path).guard?.timeoutMs;
  frame.attempt += 1;
  if (timeoutMs !== undefined) frame.timer = context.setTimer(branch, timeoutMs);
  branch.cursor = { kind: 'execute', path: frame.path };
}

export function resumeGuard(context: Context, branch: Branch, frame: FrameOf<'guard'>, completion: Completion): void {
  const policy = context.step(frame.path).guard?.retry;
  const delayMs =
    completion.kind === 'failure'
      ? retryDelayMs(context, branch, policy, frame.attempt, completion.failure)
      : undefined;
  if (delayMs === undefined) {
    context.exit(branch, completion);
    return;
  }
  if (branch.mark && branch.frames.length <= branch.mark.depth) clearMark(context, branch, 'superseded');
  context.clearTimer(frame.timer);
  frame.timer = undefined;
  branch.cursor = { kind: 'backOff', task: context.setTimer(branch, delayMs) };
}
