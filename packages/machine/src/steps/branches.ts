import { type Value, ValueError } from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { describeFailure, failureAt, type StepFailure } from '../failure.ts';
import { stopBranch, stopFork } from '../interrupt.ts';
import { enterStage, reportItem, stageOf } from '../ledger.ts';
import { endNode, takeNode } from '../plan/plan.ts';
import type { Verdict } from '../protocol.ts';
import { park } from '../replay/parking.ts';
import { startReopened } from '../replay/restore.ts';
import { type Branch, type Completion, type ForkFrame, HIDDEN, ROOT } from '../state/branch.ts';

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
  const id = state.nextNumber();
  if (over) {
    const items = state.variables.get(parent.id, HIDDEN.items(frame)) as Value[];
    state.variables.set(id, over.as, items[index] ?? null, world.limits);
    if (over.index !== undefined) state.variables.set(id, over.index, index);
  }
  const keys = state.variables.get(parent.id, HIDDEN.keys(frame)) as string[] | undefined;
  const key = over ? (keys?.[index] ?? String(index)) : undefined;
  const first = bodies[over ? 0 : index] ?? null;
  const branch: Branch = {
    id,
    origin: { parent: parent.id, fork: path, index },
    item: key !== undefined && parent.item !== undefined ? `${parent.item}/${key}` : (key ?? parent.item),
    entry: { id: frame.id + index, stage: stageOf(first ? context.step(first) : step), trail: [], attempts: 0 },
    place,
    frames: [],
    cursor: { kind: 'join' },
  };
  context.enter(branch, first);
  state.add(branch);
  state.enqueue(branch);
  frame.started += 1;
  return branch;
}

function judge(context: Context, branch: Branch, verdict: Verdict): void {
  if (branch.stop) return;
  branch.verdict = verdict;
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

/** Records an ended branch in the ledger, hands its result or failure to its fork, and frees its slot. */
export function endBranch(context: Context, branch: Branch, completion: Completion): void {
  const { state, world } = context;
  const { parent: parentId, fork, index } = branch.origin as NonNullable<Branch['origin']>;
  const [result = null, output = null] = [HIDDEN.lastResult, HIDDEN.output].map((name) =>
    state.variables.get(branch.id, name),
  );
  const failure = failureOf(context, branch, completion);
  const { mark, entry } = branch;
  if (failure && entry && mark?.cursor.kind === 'enter') {
    enterStage(branch, context.step(mark.cursor.path));
    if (!branch.verdict) entry.attempts ||= 1;
  }
  if (failure) reportItem(context, branch, { state: 'dead', failure, parkedJson: park(context, branch) });
  else if (completion.kind !== 'interrupted') reportItem(context, branch, { state: 'completed', parkedJson: null });
  else reportItem(context, branch, { state: 'cancelled', parkedJson: branch.verdict ? null : park(context, branch) });

  const parent = state.open(parentId);
  const frame = parent.frames.at(-1) as ForkFrame;
  const step = context.step(fork, 'fork');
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
  if (failure) {
    frame.failed += 1;
    frame.firstFailure ??= describeFailure(step.over ? (branch.item ?? '') : String(index), failure);
    if ((step.onError === 'stop' && !step.plan) || failure.isRunWide)
      stopFork(context, parent, frame, { kind: 'failure', failure });
  }
  if (frame.exit || failure) return;

  if (completion.kind === 'return' && !frame.isPast) {
    state.variables.set(parent.id, HIDDEN.output, output);
    stopFork(context, parent, frame, completion);
  } else if (completion.kind !== 'interrupted' && state.variables.get(parent.id, HIDDEN.results(frame)) !== undefined) {
    try {
      state.variables.edit(parent.id, HIDDEN.results(frame), [], [['set', result, index]], world.limits);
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
