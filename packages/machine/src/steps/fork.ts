import { checkLimit, encode, evaluate, formatCount, shorten, type Value, ValueError } from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { type Failure, failureAt } from '../failure.ts';
import { stopFork } from '../interrupt.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, type Completion, type ForkFrame, HIDDEN } from '../state/branch.ts';
import { evaluateList } from './loop.ts';

type Fork = StepOf<'fork'>;

/** Branches started in one turn of their parent, so that a very wide fan-out can yield between turns. */
const STARTS_PER_TURN = 500;

export function executeFork(context: Context, branch: Branch, step: Fork): void {
  const { state, world } = context;
  const limit = evaluate(step.limit, new BranchScope(context, branch));
  if (typeof limit !== 'number' || !Number.isInteger(limit) || limit < 1) {
    throw new ValueError(`"concurrencyLimit" must be a whole number from 1, but is ${shorten(encode(limit), 60)}`);
  }
  const items = step.over && evaluateList(context, branch, step.over);
  if (items) checkLimit(world.limits, 'fanOutItems', items.length, 'the fan-out');

  const depth = branch.frames.length;
  const frame: ForkFrame = {
    kind: 'fork',
    path: step.path,
    total: (items ?? step.bodies).length,
    limit,
    started: 0,
    running: 0,
    failed: 0,
  };
  branch.frames.push(frame);
  if (items) state.variables.set(branch.id, HIDDEN.items(depth), items, world.limits);
  if (step.over?.key) {
    state.variables.set(branch.id, HIDDEN.keys(depth), []);
    branch.cursor = { kind: 'nameItems', path: step.path };
  } else openFork(context, branch, frame);
}

export function openFork(context: Context, branch: Branch, frame: ForkFrame): void {
  if (context.step(frame.path, 'fork').result !== undefined) {
    const results = new Array(frame.total).fill(null);
    context.state.variables.set(branch.id, HIDDEN.results(branch.frames.length - 1), results, context.world.limits);
  }
  branch.cursor = { kind: 'join' };
}

/** Starts branches for the free slots, and leaves the fork once none is running or left. Says whether to go on. */
export function join(context: Context, parent: Branch, frame: ForkFrame): boolean {
  const step = context.step(frame.path, 'fork');
  const hasWork = (): boolean => !frame.exit && frame.started < frame.total && frame.running < frame.limit;
  try {
    for (let count = 0; count < STARTS_PER_TURN && hasWork(); count += 1) startBranch(context, parent, frame, step);
  } catch (error) {
    stopForLimit(context, parent, frame, error);
  }
  if (frame.running > 0) {
    context.state.dequeue(parent);
    if (hasWork()) context.state.enqueue(parent);
    return false;
  }

  if (frame.exit) {
    context.exit(parent, frame.exit);
    return true;
  }
  const results = context.state.variables.get(parent.id, HIDDEN.results(parent.frames.length - 1));
  context.pop(parent);
  parent.cursor = { kind: 'execute', path: step.path };
  if (step.result !== undefined) new BranchScope(context, parent).write(step.result, results ?? []);
  if (frame.failed > 0 && step.onError === 'continue') context.fail(parent, step, itemsFailed(frame, step));
  else context.finish(parent, step);
  return true;
}

/** A branch exists only once it has a slot. */
function startBranch(context: Context, parent: Branch, frame: ForkFrame, { over, bodies, path }: Fork): void {
  const { state, world } = context;
  const depth = parent.frames.length - 1;
  const index = frame.started;
  const id = state.nextNumber();
  if (over) {
    const items = state.variables.get(parent.id, HIDDEN.items(depth)) as Value[];
    state.variables.set(id, over.as, items[index] ?? null, world.limits);
    if (over.index !== undefined) state.variables.set(id, over.index, index);
  }
  const key = over ? keyOf(context, parent, index) : undefined;
  const item = key !== undefined && parent.item !== undefined ? `${parent.item}/${key}` : (key ?? parent.item);
  const branch: Branch = {
    id,
    origin: { parent: parent.id, fork: path, index },
    item,
    place: parent.place,
    frames: [],
    cursor: { kind: 'join' },
  };
  context.enter(branch, bodies[over ? 0 : index] ?? null);
  state.add(branch);
  state.enqueue(branch);
  frame.started += 1;
  frame.running += 1;
}

function keyOf({ state }: Context, parent: Branch, index: number): string {
  const keys = state.variables.get(parent.id, HIDDEN.keys(parent.frames.length - 1)) as string[] | undefined;
  return keys?.[index] ?? String(index);
}

/** Hands an ended branch's result or failure to its fork, and frees its slot. */
export function endBranch(context: Context, branch: Branch, completion: Completion): void {
  const { state, world } = context;
  const { parent: parentId, fork, index } = branch.origin as NonNullable<Branch['origin']>;
  const [result = null, output = null] = [HIDDEN.lastResult, HIDDEN.output].map((name) =>
    state.variables.get(branch.id, name),
  );
  state.drop(branch.id);

  const parent = state.open(parentId);
  const frame = parent.frames.at(-1) as ForkFrame;
  const step = context.step(fork, 'fork');
  frame.running -= 1;
  state.enqueue(parent);
  if (frame.exit) return;

  if (completion.kind === 'return') {
    state.variables.set(parent.id, HIDDEN.output, output);
    stopFork(context, parent, frame, completion);
  } else if (completion.kind === 'failure') {
    frame.failed += 1;
    const { step: name, message } = completion.failure;
    frame.firstFailure ??= `${keyOf(context, parent, index)}, at ${name}: ${shorten(message, 1000)}`;
    if (step.onError === 'stop' || completion.failure.isRunWide) stopFork(context, parent, frame, completion);
  } else if (step.result !== undefined) {
    try {
      state.variables.edit(
        parent.id,
        HIDDEN.results(parent.frames.length - 1),
        [],
        [['set', result, index]],
        world.limits,
      );
    } catch (error) {
      stopForLimit(context, parent, frame, error);
    }
  }
}

/** The fork's own bookkeeping is past a limit. That is no item's failure, so `onError` has no say. */
function stopForLimit(context: Context, parent: Branch, frame: ForkFrame, error: unknown): void {
  if (!(error instanceof ValueError)) throw error;
  const failure = failureAt(context.step(frame.path), { code: error.code, message: error.message, isRunWide: true });
  context.result.failures.push({ failure, item: parent.item ?? null });
  stopFork(context, parent, frame, { kind: 'failure', failure });
}

function itemsFailed({ failed, total, firstFailure }: ForkFrame, step: Fork): Failure {
  return {
    code: 'items_failed',
    message: `${formatCount(failed)} of ${formatCount(total)} ${step.over ? 'items' : 'branches'} failed; the first was ${firstFailure}`,
    detailsJson: JSON.stringify({ failed, total }),
  };
}
