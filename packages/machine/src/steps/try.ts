import type { StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { failureToValue } from '../failure.ts';
import { BranchScope } from '../scope.ts';
import type { Branch, Completion, FrameOf } from '../state/branch.ts';

export function executeTry(context: Context, branch: Branch, step: StepOf<'try'>): void {
  branch.frames.push({ kind: 'try', path: step.path, phase: 'body' });
  context.enter(branch, step.body);
}

export function resumeTry(context: Context, branch: Branch, frame: FrameOf<'try'>, completion: Completion): void {
  const step = context.step(frame.path, 'try');
  if (frame.phase === 'finally') {
    context.exit(branch, completion.kind === 'normal' ? (frame.pending ?? completion) : completion);
  } else if (frame.phase === 'body' && completion.kind === 'failure' && step.except) {
    frame.phase = 'except';
    const { as, body } = step.except;
    if (as !== undefined) new BranchScope(context, branch).writeRegardless(as, failureToValue(completion.failure));
    context.enter(branch, body);
  } else if (step.finally !== undefined) {
    frame.phase = 'finally';
    frame.pending = completion;
    context.enter(branch, step.finally);
  } else context.exit(branch, completion);
}
