// In an onward pass, a call that the run has made before gets its stored outcome.
import { ValueError } from '@stepwell/expressions';
import { CHILD_ACTION, type Path, type StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { interrupt } from '../interrupt.ts';
import type { TaskId } from '../protocol.ts';
import { digest } from '../replay/digest.ts';
import type { Awaiting, Branch } from '../state/branch.ts';
import { acceptOutcome } from '../steps/call.ts';
import { roundOf } from './draws.ts';
import type { Journal } from './journal.ts';
import type { Facts, PastCall } from './records.ts';

/** Each earlier pass may have left a call at a step, and each is tried with its own key and draws. */
const TRIED_CALLS = 16;

/** Whether mended data can reach the step. The others are known by their place alone, whatever their arguments are now. */
export function isAffected({ state }: Context, path: Path): boolean {
  return state.header.pass?.affected.includes(path) ?? false;
}

/**
 * The earlier call whose key and draws this one's arguments are to be computed with: one that they then equal, or else
 * one that stands in this place and is to be reused regardless.
 */
export function findModel(
  context: Context,
  journal: Journal,
  branch: Branch,
  { path, action }: StepOf<'call'>,
  argumentsWith: (facts: Facts) => string,
): PastCall | undefined {
  const candidates = journal.calls(branch.entry?.id ?? null, path, { round: roundOf(context, branch) }, TRIED_CALLS);
  const isSame = (call: PastCall): boolean => {
    try {
      return digest(argumentsWith(call.facts)) === call.digest;
    } catch (error) {
      if (error instanceof ValueError) return false;
      throw error;
    }
  };
  const same = candidates.find(isSame);
  if (same || !isAffected(context, path)) return same ?? candidates[0];
  if (action !== CHILD_ACTION || branch.reusedKey !== undefined) return undefined;
  // A child takes its new inputs onward itself, unless its failure was handled: that may have undone its work.
  const isHandled = branch.frames.some(
    (frame) => frame.kind === 'try' || (frame.kind === 'guard' && context.step(frame.path).guard?.retry),
  );
  return candidates.find(({ status }) => status !== 'failed' || !isHandled);
}

export function findCall(
  context: Context,
  journal: Journal,
  branch: Branch,
  path: Path,
  argsJson: string,
  model: PastCall | undefined,
): PastCall | undefined {
  const [item, wanted] = [branch.entry?.id ?? null, digest(argsJson)];
  const [same] = model?.digest === wanted ? [model] : journal.calls(item, path, { digest: wanted });
  if (same) return same;
  if (!isAffected(context, path)) return model ?? journal.calls(item, path, {})[0];
  if (!branch.isAdrift) return undefined;
  const shared = journal.sharedCall(keysOf(context, branch), path, wanted);
  if (shared) context.command({ kind: 'moveAttempt', entry: shared.entry, item });
  return shared;
}

function keysOf(context: Context, branch: Branch): string[] {
  const lineage = context.state.lineageOf(branch).reverse();
  return lineage.flatMap(({ origin, item = '' }, at) => {
    const outer = lineage[at - 1]?.item;
    const isKeyed = origin && context.step(origin.fork, 'fork').over?.key;
    return isKeyed ? item.slice(outer === undefined ? 0 : outer.length + 1) : [];
  });
}

/** Makes the branch wait for the call's stored outcome. */
export function recall(context: Context, journal: Journal, branch: Branch, path: Path, call: PastCall): void {
  journal.use(call);
  const task = context.state.newTask(branch);
  branch.cursor = { kind: 'await', path, task, attempt: 1, keyTask: call.facts.key ?? task, recalls: call.entry };
  branch.isRecalling = true;
}

/**
 * Gives one waiting branch its stored outcome. They come in the order in which they first did, so that branches
 * interleave as they did then. Says whether it had the outcome at hand.
 */
export function deliverRecalled(context: Context, journal: Journal, task: TaskId): boolean {
  const { state } = context;
  const branch = state.ownerOf(task) as Branch;
  const cursor = branch.cursor as Awaiting;
  const { entry, status, facts } = journal.call(cursor.recalls as number);
  const outcome = status === 'cancelled' ? ({ kind: status } as const) : journal.outcomes.get(entry)?.();
  if (!outcome) return false;
  if (facts.expired !== undefined && !cursor.isCancelling) expire(context, branch, facts.expired);
  if (outcome.kind !== 'cancelled' || cursor.isCancelling) {
    const recalled = outcome.kind === 'result' ? { ...outcome, leaves: facts.leaves } : outcome;
    acceptOutcome(context, branch, cursor, recalled, facts.place);
    return true;
  }
  // What cut the call off has not happened this time, so it goes on under the key that it had.
  state.forgetTask(task);
  branch.reusedKey = facts.key;
  branch.reusedDraws = facts.drawn;
  branch.cursor = branch.replay ? { kind: 'resume' } : { kind: 'execute', path: cursor.path };
  state.enqueue(branch);
  return true;
}

function expire(context: Context, branch: Branch, path: Path): void {
  for (const { id, frames } of context.state.lineageOf(branch)) {
    const frame = frames.find((one) => one.path === path && one.timer !== undefined);
    if (!frame) continue;
    context.clearTimer(frame.timer);
    frame.timer = undefined;
    frame.isExpired = true;
    interrupt(context, context.state.open(id));
    return;
  }
}
