import { describe, evaluate, type Value, ValueError } from '@stepwell/expressions';
import type { Iteration, StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { nameRounds } from '../journal/loops.ts';
import { resetLaps } from '../journal/rounds.ts';
import { pauseAt } from '../replay/pause.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, type Completion, type FrameOf, HIDDEN } from '../state/branch.ts';

export function evaluateList(context: Context, branch: Branch, { list }: Iteration): Value[] {
  const value = evaluate(list, new BranchScope(context, branch));
  if (Array.isArray(value)) return value;
  const hint = value instanceof Map ? '; map.keys or map.values gives one' : '';
  throw new ValueError(`"in" must be a list, but is ${describe(value)}${hint}`);
}

/** The loop keeps its own copy of the list, so that its steps may change the original. */
export function executeLoop(context: Context, branch: Branch, step: StepOf<'loop'>): void {
  const list = evaluateList(context, branch, step.over);
  context.state.variables.set(branch.id, HIDDEN.items(frameOf(step)), list, context.world.limits);
  openLoop(context, branch, step);
}

const frameOf = ({ path }: StepOf<'loop'>): FrameOf<'loop'> => ({ kind: 'loop', path, index: -1 });

export function openLoop(context: Context, branch: Branch, step: StepOf<'loop'>): void {
  const frame = frameOf(step);
  const list = context.state.variables.get(branch.id, HIDDEN.items(frame)) as Value[];
  const doubt = nameRounds(context, branch, step, frame, list);
  if (doubt) pauseAt(context, branch, step, doubt);
  else {
    branch.frames.push(frame);
    context.leave(branch, { kind: 'normal' });
  }
}

export function resumeLoop(context: Context, branch: Branch, frame: FrameOf<'loop'>, completion: Completion): void {
  if (completion.kind !== 'normal' && completion.kind !== 'continue') {
    context.exit(branch, completion.kind === 'break' ? { kind: 'normal' } : completion);
    return;
  }
  const { over, first } = context.step(frame.path, 'loop');
  frame.index += 1;
  resetLaps(context, branch, frame.path);
  const element = (context.state.variables.get(branch.id, HIDDEN.items(frame)) as Value[])[frame.index];
  if (element === undefined) {
    context.exit(branch, { kind: 'normal' });
    return;
  }
  const scope = new BranchScope(context, branch);
  scope.write(over.as, element);
  if (over.index !== undefined) scope.write(over.index, frame.index);
  context.enter(branch, first);
}
