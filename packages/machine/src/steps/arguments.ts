import {
  bounded,
  describe,
  type Expression,
  encode,
  evaluate,
  ValueError,
  type ValueMap,
  walk,
} from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import { digestOfOuter } from '../batch/outer-values.ts';
import type { Context } from '../context.ts';
import { computeOperands } from '../deferred.ts';
import { Draws } from '../journal/draws.ts';
import type { Facts } from '../journal/records.ts';
import type { TaskId } from '../protocol.ts';
import { digest } from '../replay/digest.ts';
import { BranchScope } from '../scope.ts';
import type { Branch } from '../state/branch.ts';

const keyReaders = new WeakMap<StepOf<'call'>, boolean>();

/** Whether the call's arguments can hold its idempotency key. */
export function readsKey(step: StepOf<'call'>): boolean {
  let reads = keyReaders.get(step);
  if (reads !== undefined) return reads;
  reads = false;
  const visit = (part: Expression): void => {
    reads ||= part.kind === 'variable' && part.name === 'step';
  };
  for (const expression of step.operands ?? [step.args]) walk(expression, visit);
  keyReaders.set(step, reads);
  return reads;
}

/** A condition that cannot be computed, as when its variable is not set, does not hold. */
function holds(condition: Expression, scope: BranchScope): boolean {
  try {
    return evaluate(condition, scope) === true;
  } catch (error) {
    if (error instanceof ValueError) return false;
    throw error;
  }
}

/** A call's arguments as they are stored. A trial makes no change in place. `given` holds names for them alone. */
export function argumentsOf(
  context: Context,
  branch: Branch,
  step: StepOf<'call'>,
  { keyTask, draws, isTrial, given }: { keyTask: TaskId; draws: Draws; isTrial?: true; given?: ValueMap },
): string {
  const { world } = context;
  const isGiven = readsKey(step) && new BranchScope(context, branch).read('step') === undefined;
  const names = isGiven
    ? new Map(given).set('step', new Map([['idempotencyKey', world.idempotencyKey(keyTask)]]))
    : given;
  const scope = new BranchScope(context, branch, names, draws);
  if (isTrial) scope.edit = () => {};
  if (step.requires && !holds(step.requires.condition, scope)) throw new ValueError(step.requires.message);
  if (step.batch && step.args.kind === 'map') {
    const [[, element] = [], [, outer] = []] = step.args.entries;
    const part: ValueMap = new Map([['of', element ? evaluate(element, scope) : null]]);
    if (outer) part.set('with', digestOfOuter(context, branch, outer, scope));
    return encode(bounded(part, world.limits));
  }
  const args = step.operands ? computeOperands(step.operands, scope) : evaluate(step.args, scope);
  if (!(args instanceof Map)) throw new ValueError(`"args" must be a map, but is ${describe(args)}`);
  return encode(bounded(args, world.limits));
}

/** The digest that a call's arguments would have under this key and these draws, if they can be computed. */
export function tryArguments(context: Context, branch: Branch, step: StepOf<'call'>, { key = 0, drawn }: Facts) {
  try {
    const draws = new Draws(context.world, drawn);
    return digest(argumentsOf(context, branch, step, { keyTask: key, draws, isTrial: true }));
  } catch (error) {
    if (error instanceof ValueError) return undefined;
    throw error;
  }
}
