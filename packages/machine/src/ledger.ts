import type { Step } from '@stepwell/language';
import type { Context } from './context.ts';
import type { ItemChange } from './protocol.ts';
import type { Branch } from './state/branch.ts';

/** Tells the ledger where a fork's branch stands. */
export function reportItem(context: Context, { entry, isQuiet }: Branch, change: Omit<ItemChange, 'id'>): void {
  if (entry && !isQuiet)
    context.command({
      kind: 'item',
      id: entry.id,
      stage: entry.stage,
      trail: entry.trail,
      attempts: entry.attempts,
      ...change,
    });
}

/** The branch starts an effect, so the ledger follows it again. */
export function wake(context: Context, branch: Branch): void {
  const { entry, isQuiet } = branch;
  branch.isRecalling = undefined;
  if (!entry || !isQuiet) return;
  branch.isQuiet = undefined;
  const before = context.journal?.item(entry.id);
  if (before?.state === 'dead' && before.stage === entry.stage) entry.attempts = before.attempts;
  reportItem(context, branch, { state: 'running' });
}

export function stageOf(step: Step): string {
  return step.stage ?? step.name;
}

/** Says whether the branch's stage changed. */
export function enterStage({ entry }: Branch, step: Step): boolean {
  const stage = stageOf(step);
  if (!entry || (entry.stage === stage && entry.trail.length > 0)) return false;
  entry.stage = stage;
  entry.attempts = 0;
  if (!entry.trail.includes(stage)) entry.trail = [...entry.trail, stage];
  return true;
}

/** An item moves on at each effect and at each step with a `stage`. While a failure is handled, it stays where that was. */
export function passStep(context: Context, branch: Branch, step: Step): void {
  const isStage = step.stage !== undefined || step.kind === 'call' || step.kind === 'fork';
  if (isStage && !branch.mark && enterStage(branch, step)) reportItem(context, branch, { state: 'running' });
}
