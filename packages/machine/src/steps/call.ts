import { decode, encode, type Value } from '@stepwell/expressions';
import { CHILD_ACTION, type StepOf } from '@stepwell/language';
import { joinBatch } from '../batch/gather.ts';
import { takePart } from '../batch/take.ts';
import type { Context } from '../context.ts';
import { failureAt, failureToValue, mayHaveHadEffect, type StepFailure } from '../failure.ts';
import { throttleOf } from '../gates.ts';
import { Draws } from '../journal/draws.ts';
import { halt } from '../journal/held.ts';
import { matchCall, NEUTRAL } from '../journal/match.ts';
import { recall } from '../journal/recall.ts';
import type { Drawn, Facts } from '../journal/records.ts';
import { applyResumed } from '../journal/resumed.ts';
import { isJournaled, roundOf, roundOfCall } from '../journal/rounds.ts';
import { reportItem } from '../ledger.ts';
import type { Outcome, Place, TaskId } from '../protocol.ts';
import { acceptAnswer } from '../replay/approvals.ts';
import { acceptAside, acceptChild, isOrdered } from '../replay/children.ts';
import { digest } from '../replay/digest.ts';
import { markStep, mayUndo, noteEffect, setMark } from '../replay/mark.ts';
import { pauseAt } from '../replay/pause.ts';
import { retryDelayMs } from '../retry.ts';
import { BranchScope } from '../scope.ts';
import { type Awaiting, type Branch, HIDDEN, type Receiving, ROOT } from '../state/branch.ts';
import { OutOfRoom } from '../state/variables.ts';
import { argumentsOf, readsKey, tryArguments } from './arguments.ts';
import { isCollecting, keepLastResult } from './branches.ts';
import { startCall } from './start-call.ts';

type Call = StepOf<'call'>;

interface Computed {
  readonly argsJson: string;
  readonly drawn: Drawn | undefined;
}

export function executeCall(context: Context, branch: Branch, step: Call): void {
  const { state, world, journal } = context;
  const ownKey = branch.reusedKey ?? state.header.counter + 1;
  const compute = ({ key = ownKey, drawn = branch.reusedDraws }: Facts = {}): Computed => {
    const draws = new Draws(world, drawn);
    return { argsJson: argumentsOf(context, branch, step, { keyTask: key, draws }), drawn: draws.drawn };
  };
  // Arguments that depend on a key or on draws are computed only once it is known whose those are.
  const fixed = journal && (readsKey(step) || journal.isVolatile(step.path)) ? undefined : compute();
  const fixedDigest = journal && fixed && digest(fixed.argsJson);
  const digestWith = (facts: Facts) => fixedDigest ?? tryArguments(context, branch, step, { key: ownKey, ...facts });
  const { call: before, isRenewed, doubt } = (journal && matchCall(context, journal, branch, step, digestWith)) ?? {};
  if (doubt) {
    pauseAt(context, branch, step, doubt);
    return;
  }
  const computed = fixed ?? compute(before?.facts);
  const same = isRenewed ? undefined : before;
  if (journal && !same && applyResumed(context, journal, branch, step, true)) return;

  const keyTask = before?.facts.key ?? ownKey;
  // A child that the replay goes into gives its outcome anew.
  const isOrderedChild = step.action === CHILD_ACTION && !branch.held && isOrdered(context, keyTask);
  if (journal && same && !isOrderedChild) recall(context, journal, branch, step.path, same);
  else if (branch.held) halt(context, branch, step.path);
  else {
    makeCall(context, branch, step, computed, keyTask);
    if (before) journal?.use(before);
    if (before) context.command({ kind: 'replaceAttempt', entry: before.entry });
  }
  if (branch.cursor.kind !== 'await') return;
  if (branch.isInDoubt && branch.cursor.recalls === undefined) branch.cursor.isInDoubt = true;
  branch.isInDoubt = undefined;
  branch.reusedKey = undefined;
  branch.reusedDraws = undefined;
  if (mayUndo(step)) noteEffect(context, branch);
}

export function makeCall(context: Context, branch: Branch, step: Call, computed: Computed, keyTask: TaskId): void {
  const [{ path }, { argsJson }] = [step, computed];
  const facts = factsOf(context, branch, step, computed, keyTask);
  if (step.batch) joinBatch(context, branch, path, argsJson, keyTask, facts);
  else startCall(context, branch, { path, argsJson, ...settingsOf(context, branch, step) }, keyTask, facts);
}

export function factsOf(
  context: Context,
  branch: Branch,
  step: Call,
  { argsJson, drawn }: Computed,
  keyTask: TaskId,
): Facts | undefined {
  const key = step.action === CHILD_ACTION || readsKey(step) ? keyTask : undefined;
  const isVolatile = (drawn || readsKey(step)) && isJournaled(context);
  const identity = isVolatile ? (tryArguments(context, branch, step, NEUTRAL) ?? digest(argsJson)) : undefined;
  const round = roundOfCall(context, branch, step);
  return (drawn ?? key ?? round) === undefined ? undefined : { key, drawn, identity, round };
}

/** All that a call's task has beside its arguments. */
export function settingsOf(context: Context, branch: Branch, step: Call) {
  const { action, atMostOnce, policy } = step;
  const label = step.label ?? context.program.label;
  const { place } = branch;
  // A step that asks for a label which the last worker lacked has to move.
  const host = step.usesHost && (label === undefined || place?.labels.includes(label)) ? place?.host : undefined;
  return {
    action,
    timeoutMs: policy.timeoutMs,
    atMostOnce,
    label,
    host,
    throttle: throttleOf(context, branch, policy),
  };
}

/** Takes an attempt's outcome. No variable that a step can read changes before the branch has its turn. */
export function acceptOutcome(
  context: Context,
  branch: Branch,
  cursor: Awaiting,
  outcome: Outcome,
  place: Place | undefined,
): void {
  if (branch.replay) {
    if (cursor.recalls === undefined) context.result.facts = cursor.facts;
    (cursor.facts?.purpose === 'aside' ? acceptAside : acceptAnswer)(context, branch, cursor, outcome);
  } else if (!settle(context, branch, cursor, outcome, place)) return;
  context.state.forgetTask(cursor.task);
  context.state.enqueue(branch);
}

/** Says whether the call has ended; if not, it is tried again. */
function settle(context: Context, branch: Branch, cursor: Awaiting, outcome: Outcome, place: Place | undefined) {
  const { state, world } = context;
  const step = context.step(cursor.path, 'call');
  const isChild = step.action === CHILD_ACTION;
  const isLive = cursor.recalls === undefined;
  // A stored failure has happened, whatever cancels the branch now.
  const isCutOff = cursor.isCancelling && (isLive || context.journal?.call(cursor.recalls as number).facts.expired);
  let facts = step.usesHost && place ? { ...cursor.facts, place } : cursor.facts;
  const receive = (value: Value): void => {
    // A result that nothing takes stays out of the state, which may be stored before the branch has its turn.
    if (step.result !== undefined || isCollecting(context, branch))
      state.variables.set(branch.id, HIDDEN.received, value);
    const { untaken } = (isLive ? facts : context.journal?.call(cursor.recalls as number).facts) ?? {};
    branch.cursor = { kind: 'receive', path: step.path, untaken };
  };
  const keepKey = (): void => {
    const isRejoin = (isChild && isLive && cursor.keyTask !== cursor.task) || undefined;
    const drawn = isLive ? facts?.drawn : context.journal?.call(cursor.recalls as number).facts.drawn;
    if (!branch.mark) Object.assign(markStep(branch, step.path), { keyTask: cursor.keyTask, drawn, isRejoin });
  };

  if (branch.entry && !branch.mark && outcome.kind !== 'cancelled') branch.entry.attempts += 1;
  if (isChild) acceptChild(context, branch, cursor, outcome);
  if (outcome.kind === 'result') {
    if (outcome.leaves) facts = { ...facts, leaves: outcome.leaves };
    receive(outcome.value);
  } else if (outcome.kind === 'cancelled' || isCutOff) {
    const expired = state.lineageOf(branch).flatMap(({ frames }) => frames.find(({ isExpired }) => isExpired) ?? []);
    facts = { ...facts, key: cursor.keyTask, round: roundOf(context, branch), expired: expired[0]?.path };
    keepKey();
    noteDoubt(context, step, cursor);
    context.leave(branch, { kind: 'interrupted' });
  } else {
    const failure = failureAt(step, cursor.isInDoubt ? { ...outcome.failure, isInDoubt: true } : outcome.failure);
    const delayMs = isLive ? retryDelayMs(context, branch, step.policy.retry, cursor.attempt, failure) : undefined;
    if (delayMs !== undefined) {
      cursor.attempt += 1;
      // A batch keeps its own account of this.
      if (!branch.batch && mayHaveHadEffect(failure)) cursor.isInDoubt = true;
      reportItem(context, branch, { state: delayMs > 0 ? 'retry_ready' : 'running', failure });
      const host = step.usesHost && place?.host;
      context.command({ kind: 'retry', task: cursor.task, dueAt: world.now + delayMs, host });
      return false;
    }
    if (mayHaveHadEffect(failure)) noteDoubt(context, step, cursor);
    if (failure.isPermanent) facts = { ...facts, isPermanent: true };
    if (failure.isInDoubt) facts = { ...facts, isInDoubt: true };
    if (outcome.fallback !== undefined || step.forgives?.includes(failure.code)) receive(outcome.fallback ?? null);
    else if (step.accepts?.includes(failure.code)) receive(failureToValue(failure));
    else {
      if (isChild) keepKey();
      context.raise(branch, withAdvice(step, failure));
    }
  }
  if (step.usesHost && place) branch.place = place;
  if (isLive) context.result.facts = facts;
  return true;
}

/** The failure that ends a child may be another than this call's: that of a sibling, or one that a handler raises. */
function noteDoubt({ state, world }: Context, step: Call, { isWaiting }: Awaiting): void {
  if (world.isChild && mayUndo(step) && !isWaiting) state.header.isInDoubt = true;
}

function withAdvice({ advice }: Call, failure: StepFailure): StepFailure {
  return advice?.code === failure.code ? { ...failure, message: `${failure.message} (${advice.text})` } : failure;
}

/** The call has had its effect, so where its result cannot be taken or kept, a replay comes back here and not to the call. */
export function receiveResult(context: Context, branch: Branch, step: Call, cursor: Receiving): void {
  const { variables } = context.state;
  const { untaken, keptJson } = cursor;
  const received = keptJson === undefined ? (variables.get(branch.id, HIDDEN.received) ?? null) : decode(keptJson);
  variables.unset(branch.id, HIDDEN.received);
  try {
    const shared = untaken?.carrier === undefined ? undefined : variables.get(ROOT, HIDDEN.untaken(untaken.carrier));
    const value = untaken ? takePart(context, branch, step, shared ?? received, untaken.position) : received;
    if (step.result !== undefined) new BranchScope(context, branch).write(step.result, value);
    keepLastResult(context, branch, value);
  } catch (error) {
    setMark(branch, { ...cursor, keptJson: encode(received) });
    if (error instanceof OutOfRoom)
      error.message += '; the call was made, and only a replay with --rewind makes it again';
    throw error;
  }
  context.finish(branch, step);
}
