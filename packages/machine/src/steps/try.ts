import { evaluate } from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { failureToValue, mayHaveHadEffect, REPLAY_REFUSED, type StepFailure } from '../failure.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, type Completion, type FrameOf, HIDDEN } from '../state/branch.ts';

export function executeTry(context: Context, branch: Branch, step: StepOf<'try'>): void {
  branch.frames.push({ kind: 'try', path: step.path, phase: 'body' });
  context.enter(branch, step.body);
}

function catches(context: Context, branch: Branch, { except }: StepOf<'try'>, failure: StepFailure): boolean {
  if (!except?.when) return except !== undefined;
  const error = failureToValue(failure).set('path', failure.path).set('isInDoubt', mayHaveHadEffect(failure));
  return Boolean(evaluate(except.when, new BranchScope(context, branch, new Map([['error', error]]))));
}

export function resumeTry(context: Context, branch: Branch, frame: FrameOf<'try'>, completion: Completion): void {
  const step = context.step(frame.path, 'try');
  const { variables } = context.state;
  // A `return` inside `finally` that is itself given up must not replace the one that is pending.
  const held = HIDDEN.heldOutput(branch.frames.length - 1);
  const { mark, stop } = branch;
  const isCutOff = frame.phase !== 'finally' && completion.kind === 'interrupted' && stop;
  const isInside =
    mark?.failure && mark.frames.some((one) => one.path === frame.path && 'phase' in one && one.phase === 'body');
  if (
    isCutOff &&
    isInside &&
    mark.cursor.kind !== 'join' &&
    catches(context, branch, step, mark.failure as StepFailure)
  )
    Object.assign(mark, { isCaught: true, isHandling: true });
  if (frame.phase === 'finally') {
    if (completion.kind === 'normal' && frame.pending?.kind === 'return') {
      variables.set(branch.id, HIDDEN.output, variables.get(branch.id, held) ?? null);
    }
    // A replay may come back into a `finally` that has not ended.
    if (completion.kind !== 'failure' && completion.kind !== 'interrupted') variables.unset(branch.id, held);
    context.exit(branch, completion.kind === 'normal' ? (frame.pending ?? completion) : completion);
  } else if (completion.kind === 'failure' && completion.failure.code === REPLAY_REFUSED) {
    // Its handlers would see half of the work, and have their turn in the replay that gets past the child.
    context.exit(branch, completion);
  } else if (
    frame.phase === 'body' &&
    completion.kind === 'failure' &&
    step.except &&
    catches(context, branch, step, completion.failure)
  ) {
    frame.phase = 'except';
    if (branch.mark) branch.mark.isCaught = true;
    const { as, body } = step.except;
    if (as !== undefined) new BranchScope(context, branch).writeRegardless(as, failureToValue(completion.failure));
    context.enter(branch, body);
  } else if (step.finally !== undefined) {
    frame.phase = 'finally';
    frame.pending = completion;
    if (completion.kind === 'return') variables.set(branch.id, held, variables.get(branch.id, HIDDEN.output) ?? null);
    context.enter(branch, step.finally);
  } else context.exit(branch, completion);
}
