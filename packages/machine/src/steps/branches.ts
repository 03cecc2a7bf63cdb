import { decode, encode, evaluate, type Value, ValueError } from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { describeFailure, failureAt, REPLAY_REFUSED, type StepFailure } from '../failure.ts';
import { stopBranch, stopFork } from '../interrupt.ts';
import { idOf } from '../journal/align.ts';
import { heldOf } from '../journal/held.ts';
import { isLoose } from '../journal/match.ts';
import { isReplaced } from '../journal/rounds.ts';
import { enterStage, reportItem, stageOf } from '../ledger.ts';
import { endNode, takeNode } from '../plan/plan.ts';
import type { Verdict } from '../protocol.ts';
import { setMark } from '../replay/mark.ts';
import { park } from '../replay/parking.ts';
import { countUnseen } from '../replay/past.ts';
import { startReopened } from '../replay/restore.ts';
import { readItem } from '../rows/reading.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, type Completion, type ForkFrame, HIDDEN, ROOT } from '../state/branch.ts';
import { OutOfRoom } from '../state/variables.ts';
import { listRows } from './listing.ts';
import { itemsFailed, mostFailures } from './tolerance.ts';

type Fork = StepOf<'fork'>;

export function hasUnstarted({ reopened, isHeldBack, started, total, plan }: ForkFrame): boolean {
  return (
    (reopened !== undefined && reopened.next < reopened.count) || (!isHeldBack && started < (plan?.ready ?? total))
  );
}

/** A branch exists only once it has a slot. */
export function startBranch(context: Context, parent: Branch, frame: ForkFrame, step: Fork): void {
  const { reopened } = frame;
  const isReopened = reopened !== undefined && reopened.next < reopened.count;
  const branch = isReopened
    ? startReopened(context, parent, frame, reopened.next++)
    : startNew(context, parent, frame, step);
  if (!branch) return;
  frame.running += 1;
  const name = HIDDEN.verdict(branch.entry?.id ?? 0);
  const verdict = context.state.variables.get(ROOT, name);
  if (typeof verdict !== 'string') reportItem(context, branch, { state: 'running' });
  else {
    context.state.variables.unset(ROOT, name);
    judge(context, branch, JSON.parse(verdict));
  }
}

function startNew(context: Context, parent: Branch, frame: ForkFrame, step: Fork): Branch | undefined {
  const { state, world } = context;
  const { over, bodies, path } = step;
  const next = frame.plan ? takeNode(context, parent, frame) : { index: frame.started, place: parent.place };
  if (!next) return undefined;
  const { index, place } = next;
  const { reading } = frame;
  const stored = reading && readItem(context, parent, frame, reading.started, true);
  if (reading && !stored) return undefined;
  const id = state.nextNumber();
  const listed = (name: string) => (state.variables.get(parent.id, name) as Value[] | undefined)?.[index];
  if (over) {
    const element = stored ? decode(stored.json as string) : listed(HIDDEN.items(frame));
    state.variables.set(id, over.as, element ?? null, world.limits);
    if (over.index !== undefined) state.variables.set(id, over.index, index);
  }
  if (reading && stored) reading.started = stored.next;
  if (stored && index === frame.listed) listRows(context, parent, frame, [stored]);
  const key = over && String((stored ? stored.key : listed(HIDDEN.keys(frame))) ?? index);
  const first = bodies[over ? 0 : index] ?? null;
  const branch: Branch = {
    id,
    origin: { parent: parent.id, fork: path, index },
    item: key !== undefined && parent.item !== undefined ? `${parent.item}/${key}` : (key ?? parent.item),
    entry: {
      id: idOf(context, parent, frame, index),
      stage: stageOf(first ? context.step(first) : step),
      trail: [],
      attempts: 0,
    },
    place,
    frames: [],
    cursor: { kind: 'join' },
  };
  const row = frame.isRedone && context.journal?.item(branch.entry?.id ?? 0);
  if (row && row.state !== 'pending')
    Object.assign(branch, { isQuiet: true, held: heldOf(context, parent, frame, row) });
  if ((state.header.pass && isReplaced(context, parent)) || (row && isLoose(context, parent, frame, row.id)))
    branch.isReplaced = true;
  context.enter(branch, first);
  state.add(branch);
  state.enqueue(branch);
  frame.started += 1;
  return branch;
}

function judge(context: Context, branch: Branch, verdict: Verdict): void {
  if (branch.stop) return;
  Object.assign(branch, { verdict, held: undefined, isQuiet: undefined });
  stopBranch(context, branch, 'cancel');
}

/** A person has cancelled items, or given them up as dead. One that has not begun meets the verdict at its turn. */
export function judgeItems(context: Context, ids: readonly number[], verdict: Verdict): void {
  const live = new Map(Array.from(context.state.branches, (branch) => [branch.entry?.id, branch.id]));
  for (const id of ids) {
    const branch = live.get(id);
    if (branch !== undefined) judge(context, context.state.open(branch), verdict);
    else {
      context.state.variables.set(ROOT, HIDDEN.verdict(id), JSON.stringify(verdict));
      const failure = failureAt({ name: '', path: '' }, { code: 'dead_letter', message: verdict.reason });
      context.command({
        kind: 'item',
        id,
        state: verdict.state,
        isGivenUp: true,
        failure: verdict.state === 'dead' ? failure : undefined,
      });
    }
  }
}

/** A failure that nothing has caught stays the item's, even where a cancel overtook it on its way out. */
function failureOf(
  context: Context,
  { verdict, mark, origin }: Branch,
  completion: Completion,
): StepFailure | undefined {
  if (completion.kind === 'failure') return completion.failure;
  if (verdict?.state !== 'dead') return verdict || mark?.isCaught ? undefined : mark?.failure;
  const step = context.step(mark && 'path' in mark.cursor ? mark.cursor.path : (origin?.fork ?? ''));
  return failureAt(step, { code: 'dead_letter', message: verdict.reason });
}

/** Whether the branch's fork takes what its last call or inner fork gave. */
export function isCollecting(context: Context, { origin }: Readonly<Branch>): boolean {
  const fork = origin && context.step(origin.fork, 'fork');
  return fork?.result !== undefined && !fork.yield;
}

export function keepLastResult(context: Context, branch: Branch, value: Value): void {
  if (isCollecting(context, branch))
    context.state.variables.set(branch.id, HIDDEN.lastResult, value, context.world.limits);
}

/** Computes the `yield` of a branch that has come to its end. Where that cannot be done, the branch fails. */
export function keepYield(context: Context, branch: Branch, completion: Completion): boolean {
  const step = context.step(branch.origin?.fork ?? '', 'fork');
  if (!step.yield || (completion.kind !== 'normal' && completion.kind !== 'continue')) return true;
  try {
    const value = evaluate(step.yield, new BranchScope(context, branch));
    context.state.variables.set(branch.id, HIDDEN.lastResult, value, context.world.limits);
    return true;
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    setMark(branch, { kind: 'leave', completion });
    const isRunWide = error instanceof OutOfRoom;
    context.fail(branch, step, { code: error.code, message: `"yield": ${error.message}`, isRunWide });
    return false;
  }
}

/** Whether the branch stopped at a fork because items failed there. */
function isDeadInside({ mark, verdict }: Branch): boolean {
  const frame = mark?.cursor.kind === 'join' ? mark.frames.at(-1) : undefined;
  return !verdict && frame?.kind === 'fork' && frame.hasDeadItems === true;
}

function reportEnd(
  context: Context,
  branch: Branch,
  completion: Completion,
  failure: StepFailure | undefined,
  resultJson: string | undefined,
): void {
  const { mark, entry, verdict, isQuiet } = branch;
  const isCompleted = !failure && completion.kind !== 'interrupted';
  if (entry && isQuiet && isCompleted && context.journal?.item(entry.id)?.state === 'completed') {
    if (resultJson !== undefined) context.command({ kind: 'item', id: entry.id, state: 'completed', resultJson });
    return;
  }
  branch.isQuiet = undefined;
  if (failure && entry && mark?.cursor.kind === 'enter') {
    enterStage(branch, context.step(mark.cursor.path));
    if (!verdict) entry.attempts ||= 1;
  }
  const isGivenUp = verdict !== undefined;
  if (isCompleted) reportItem(context, branch, { state: 'completed', parkedJson: null, resultJson });
  else if (!failure)
    reportItem(context, branch, { state: 'cancelled', isGivenUp, parkedJson: verdict ? null : park(context, branch) });
  else {
    const parkedJson = park(context, branch);
    reportItem(context, branch, { state: 'dead', failure, isDeadInside: isDeadInside(branch), isGivenUp, parkedJson });
  }
}

/** Records an ended branch in the ledger, hands its result or failure to its fork, and frees its slot. */
export function endBranch(context: Context, branch: Branch, ended: Completion): void {
  const { state } = context;
  const { parent: parentId, fork, index } = branch.origin as NonNullable<Branch['origin']>;
  const [result = null, output = null] = [HIDDEN.lastResult, HIDDEN.output].map((name) =>
    state.variables.get(branch.id, name),
  );
  // A held branch that now gets to its end without an effect has completed, unless it was given up.
  const isStopped = ended.kind === 'failure' || ended.kind === 'interrupted';
  const held = isStopped || branch.held?.isGivenUp ? branch.held : undefined;
  const completion: Completion = held?.isGivenUp ? { kind: 'interrupted' } : ended;
  const failure = held?.isGivenUp ? undefined : (failureOf(context, branch, completion) ?? held?.failure);
  const parent = state.open(parentId);
  const frame = parent.frames.at(-1) as ForkFrame;
  const step = context.step(fork, 'fork');
  const isKeptInLedger = frame.isOverRows && step.result !== undefined;
  if (!held) reportEnd(context, branch, completion, failure, isKeptInLedger ? encode(result) : undefined);
  else if (branch.mark && branch.entry && (held.state === 'dead' || !held.isGivenUp))
    context.command({ kind: 'repark', id: branch.entry.id, parkedJson: park(context, branch) });

  const ending = failure ?? (completion.kind === 'interrupted' ? 'cancelled' : 'completed');
  state.drop(branch.id);
  try {
    if (frame.plan) endNode(context, parent, frame, branch, ending);
  } catch (error) {
    stopForLimit(context, parent, frame, error);
  }
  frame.running -= 1;
  if (branch.place)
    frame.place = frame.place === undefined || frame.place?.host === branch.place.host ? branch.place : null;
  state.enqueue(parent);
  if (held?.isGivenUp && held.state === 'dead') frame.givenUp = (frame.givenUp ?? 0) + 1;
  if (held && !held.isGivenUp && !failure) frame.heldExit ??= completion;
  if (failure) {
    frame.failed += 1;
    if (step.over || isDeadInside(branch)) frame.hasDeadItems = true;
    frame.firstFailure ??= describeFailure(step.over ? (branch.item ?? '') : String(index), failure);
    const isStopping = (!step.plan && frame.failed > mostFailures(step, frame)) || failure.isRunWide;
    const isRefused = failure.code === REPLAY_REFUSED;
    // An old failure must not cancel the items that the replay has chosen, nor a refusal send them to their handlers half done.
    const isFlood = isStopping && step.tolerate && !failure.isRunWide && !isRefused;
    const exit = { kind: 'failure', failure: isFlood ? failureAt(step, itemsFailed(frame, step)) : failure } as const;
    if (isFlood && !frame.exit && !frame.heldExit) context.noteFailure(parent, exit.failure);
    if (isRefused || (isStopping && held)) frame.heldExit = exit;
    else if (isStopping) stopFork(context, parent, frame, exit);
  }
  if (frame.isPast && !failure && completion.kind !== 'interrupted') countUnseen(context, fork);
  if (frame.exit || failure) return;

  if (completion.kind === 'return' && !frame.isPast) {
    state.variables.set(parent.id, HIDDEN.output, output);
    stopFork(context, parent, frame, completion);
  } else if (
    completion.kind !== 'interrupted' &&
    Array.isArray(state.variables.get(parent.id, HIDDEN.results(frame)))
  ) {
    try {
      // The result only moves here from the item, which was its last holder, so no limit may refuse it.
      state.variables.edit(parent.id, HIDDEN.results(frame), [], [['set', result, index]]);
    } catch (error) {
      stopForLimit(context, parent, frame, error);
    }
  }
}

/** The fork's own bookkeeping is past a limit. That is no item's failure, so `onError` has no say. */
export function stopForLimit(context: Context, parent: Branch, frame: ForkFrame, error: unknown): void {
  if (!(error instanceof ValueError)) throw error;
  const failure = failureAt(context.step(frame.path), { code: error.code, message: error.message, isRunWide: true });
  context.noteFailure(parent, failure);
  stopFork(context, parent, frame, { kind: 'failure', failure });
}
