import { bounded, checkLimit, evaluate, joinText, sizeOf } from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { raisedFailure } from '../failure.ts';
import { stopBranch } from '../interrupt.ts';
import { conformOutput, digestOfOutput } from '../output.ts';
import { digestOfEntries } from '../replay/digest.ts';
import { markStep } from '../replay/mark.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, HIDDEN, ROOT } from '../state/branch.ts';

export function executeAssign(context: Context, branch: Branch, step: StepOf<'assign'>): void {
  assignEntries(context, branch, step, step.assignments.length);
  context.finish(branch, step);
}

/** Goes on from the entry that the branch had come to. */
export function assignEntries(context: Context, branch: Branch, step: StepOf<'assign'>, until: number): void {
  const scope = new BranchScope(context, branch);
  let count = branch.assigned?.count ?? 0;
  branch.assigned = undefined;
  try {
    for (const { target, value, suffix } of step.assignments.slice(count, until)) {
      if (target === undefined) evaluate(value, scope);
      else if (suffix && typeof scope.read(target) === 'string') {
        const parts = suffix.map((part) => evaluate(part, scope));
        scope.append(target, joinText(parts, '', scope.limits));
      } else scope.write(target, evaluate(value, scope));
      count += 1;
    }
  } catch (error) {
    // A replay goes on at the entry that failed, or a sum before it would be added twice.
    if (count > 0 && !branch.mark)
      markStep(branch, step.path).assigned = { count, digest: digestOfEntries(step, count) };
    throw error;
  }
}

export function executeReturn(context: Context, branch: Branch, step: StepOf<'return'>): void {
  const scope = new BranchScope(context, branch);
  const { value, failure } = conformOutput(context, bounded(evaluate(step.value, scope), scope.limits));
  if (failure) return void context.fail(branch, step, failure);
  context.state.header.conformedTo = digestOfOutput(context);
  // The output is not counted beside the variable that it is a copy of.
  context.state.variables.set(branch.id, HIDDEN.output, value);
  context.leave(branch, { kind: 'return' });
}

export function executeRaise(context: Context, branch: Branch, step: StepOf<'raise'>): void {
  const { limits } = context.world;
  const value = evaluate(step.value, new BranchScope(context, branch));
  checkLimit(limits, 'valueBytes', sizeOf(bounded(value, limits)), 'the raised value');
  context.fail(branch, step, raisedFailure(value, limits));
}

export function executeCancel(context: Context, branch: Branch, step: StepOf<'cancel'>): void {
  context.finish(branch, step);
  stopBranch(context, context.state.open(ROOT), 'cancel');
}

export function executeBlock(context: Context, branch: Branch, step: StepOf<'block'>): void {
  branch.frames.push({ kind: 'block', path: step.path });
  context.enter(branch, step.first);
}

export function executeSwitch(context: Context, branch: Branch, step: StepOf<'switch'>): void {
  const scope = new BranchScope(context, branch);
  const chosen = step.cases.find(({ condition }) => evaluate(condition, scope));
  branch.frames.push({ kind: 'block', path: step.path });
  context.enter(branch, chosen?.body ?? null);
}
