import type { Program } from '@stepwell/language';
import { acceptBatchOutcome } from './batch/carry.ts';
import { type Carrier, closeBatch } from './batch/gather.ts';
import { adjustClock, creditClock, startClock } from './clock.ts';
import { Context } from './context.ts';
import { type Failure, failureAt } from './failure.ts';
import { boundPause, endPausedCleanUps, interrupt, stopBranch, stopFork } from './interrupt.ts';
import { deliverRecalled } from './journal/deliver.ts';
import { roundOf } from './journal/rounds.ts';
import { stopWaiting } from './plan/plan.ts';
import { startInGraph } from './plan/reopen.ts';
import type { Event, Outcome, TaskId, Transition, World } from './protocol.ts';
import { askFirst } from './replay/approvals.ts';
import { setMark } from './replay/mark.ts';
import { beginPause, endPause } from './replay/pause.ts';
import { replay } from './replay/replay.ts';
import { continueReplay } from './replay/restore.ts';
import { acceptChore } from './rows/chores.ts';
import { type Branch, type Cursor, currentPath, type FrameOf, ROOT } from './state/branch.ts';
import type { State } from './state/state.ts';
import { judgeItems } from './steps/branches.ts';
import { acceptOutcome } from './steps/call.ts';
import { startAttempt } from './steps/guard.ts';
import { move } from './turn.ts';
import { upgrade } from './upgrade/upgrade.ts';

/**
 * Takes a run one event further: it changes `state` and says what has to be done outside. It does no I/O, and the
 * same arguments give the same result. Only `replay` may follow the `finish` command.
 */
export function transition(program: Program, state: State, event: Event, world: World): Transition {
  const context = new Context(program, state, world);
  if (event.kind === 'start') start(context, event);
  else if (!state.peek(ROOT)) endUnstarted(context, event);
  else if (event.kind === 'replay') replay(context, event);
  else if (event.kind === 'upgrade') upgrade(context, event);
  else if (event.kind === 'paused') (event.isPaused ? beginPause : endPause)(context, event.task);
  else if (event.kind === 'waive') state.header.waived = [...(state.header.waived ?? []), event.at];
  else if (event.kind === 'credit') creditClock(context, event.ms);
  else if (event.kind === 'judge') judgeItems(context, event.items, event.verdict);
  else if (event.kind === 'cutOff') noteCutOff(context, event.task);
  else if (event.kind === 'waiting') noteWaiting(context, event);
  else if (event.kind === 'cancel') stopBranch(context, state.open(ROOT), 'cancel');
  else deliver(context, event);
  takeTurns(context);
  while (state.header.pausedBy ? endPausedCleanUps(context) : stopWaiting(context)) takeTurns(context);
  boundPause(context);
  adjustClock(context);
  return context.result;
}

function start(context: Context, event: Extract<Event, { kind: 'start' }>): void {
  const { inputs, variables = new Map(), from, asks = [], mayChange } = event;
  const { state, program } = context;
  const root: Branch = { id: ROOT, frames: [], cursor: { kind: 'join' } };
  context.enter(root, from ?? program.first);
  state.add(root);
  state.enqueue(root);
  for (const [name, value] of [['args', inputs] as const, ...variables]) state.variables.set(ROOT, name, value);
  state.header.changed = [...variables.keys()];
  if (from !== undefined && context.step(from).parent !== null) startInGraph(context, root, from);
  if (mayChange) Object.assign(state.header, { mayChange, isKept: true });
  if (asks.length > 0) askFirst(context, root, asks);
  startClock(context, program.timeoutMs);
}

function noteWaiting({ state }: Context, { task, isWaiting }: Extract<Event, { kind: 'waiting' }>): void {
  const branch = state.ownerOf(task);
  if (branch?.cursor.kind !== 'await') return;
  branch.cursor.isWaiting = isWaiting || undefined;
  state.noteCursor(branch);
}

function noteCutOff({ state }: Context, task: TaskId): void {
  const branch = state.ownerOf(task);
  if (branch?.batch) branch.batch.isInDoubt = true;
  else if (branch?.cursor.kind === 'await' && branch.cursor.task === task) branch.cursor.isInDoubt = true;
}

function endUnstarted(context: Context, event: Event): void {
  const failure = event.kind === 'outcome' && event.outcome.kind === 'failure' ? event.outcome.failure : undefined;
  context.command({ kind: 'finish', ending: failure ? { status: 'failed', failure } : { status: 'cancelled' } });
}

function deliver(context: Context, event: Extract<Event, { kind: 'outcome' }>): void {
  const [{ state }, { task, outcome, place }] = [context, event];
  const { clock } = state.header;
  if (clock && 'task' in clock && task === clock.task) {
    state.header.clock = undefined;
    stopBranch(context, state.open(ROOT), 'runTimeout');
    return;
  }
  if (task === state.header.yieldTask) {
    state.header.yieldTask = undefined;
    if (outcome.kind === 'failure') failCurrentTurn(context, outcome.failure);
    return;
  }
  if (task === state.header.pauseTimer) {
    state.header.pauseTimer = 'over';
    return;
  }
  endPause(context, task);
  const branch = state.ownerOf(task);
  if (!branch) return;
  const { cursor, frames } = branch;
  if (cursor.kind === 'await' && cursor.task === task) {
    if (branch.batch) acceptBatchOutcome(context, branch as Carrier, cursor, event);
    else acceptOutcome(context, branch, cursor, outcome, place);
    return;
  }
  state.forgetTask(task);
  if (branch.batch) {
    closeBatch(context, branch as Carrier);
    return;
  }
  if (cursor.kind === 'chore' && cursor.task === task) {
    acceptChore(context, branch, cursor.chore, outcome);
    return;
  }
  if (cursor.kind === 'gate' && cursor.task === task) {
    passGate(context, branch, cursor, outcome);
    return;
  }
  const expired = frames.find(({ timer }) => timer === task);
  if (expired && state.header.pausedBy) return;
  // An item whose batch has ended only waits for a slot, which its timeout leaves out.
  const hasOutcome = cursor.kind === 'await' && state.peek(cursor.carrier ?? -1)?.batch?.ended;
  if (expired && hasOutcome) Object.assign(expired, { timer: undefined, isOverdue: true });
  else if (expired) {
    expired.timer = undefined;
    expired.isExpired = true;
    interrupt(context, branch);
  } else {
    startAttempt(context, branch, frames.at(-1) as FrameOf<'guard'>);
    state.enqueue(branch);
  }
}

function passGate(
  context: Context,
  branch: Branch,
  { path, task }: Extract<Cursor, { kind: 'gate' }>,
  outcome: Outcome,
): void {
  if (outcome.kind === 'failure') {
    if (!branch.replay) {
      const facts = { failure: failureAt(context.step(path), outcome.failure), round: roundOf(context, branch) };
      context.note({ kind: 'refused', item: branch.entry?.id ?? null, path, facts });
    }
    branch.isRecalling = undefined;
    context.unlock(branch, (lock) => lock.task === task || branch.replay !== undefined);
    branch.mark ??= branch.replay?.mark;
    branch.replay = undefined;
    context.fail(branch, context.step(path), outcome.failure);
  } else if (branch.replay) continueReplay(context, branch);
  else branch.cursor = { kind: 'admit', path };
  context.state.enqueue(branch);
}

/** The steps that were left over have used up their crashes, or cannot read their rows. A replay goes on where they were. */
function failCurrentTurn(context: Context, cause: Failure): void {
  const [id] = context.state.queue;
  if (id === undefined) return;
  const branch = context.state.open(id);
  const [{ cursor }, frame] = [branch, branch.frames.at(-1)];
  const step = context.step(currentPath(branch) ?? context.program.first ?? '');
  if (frame?.kind === 'fork' && cursor.kind === 'join') {
    const failure = failureAt(step, cause);
    if (frame.reading) frame.reading.isBroken = true;
    context.noteFailure(branch, failure);
    stopFork(context, branch, frame, { kind: 'failure', failure });
    return;
  }
  if (cursor.kind === 'leave' && frame?.kind === 'loop') setMark(branch, cursor);
  context.fail(branch, step, cause);
}

/**
 * A branch keeps its turn until it waits, across yields and restarts too. That is what makes the steps between two
 * effects atomic for shared variables.
 */
function takeTurns(context: Context): void {
  if (!context.state.header.pausedBy && !takeAllTurns(context)) requestYield(context);
}

/** Says whether nothing is left to do before the next outcome. */
function takeAllTurns(context: Context): boolean {
  const { state, world, journal } = context;
  if (state.header.pass && !journal) return state.queue.size === 0 && state.nextRecall === undefined;
  let hasMoved = false;
  const mustYield = (): boolean => hasMoved && (context.mustYield || world.shouldYield());
  for (;;) {
    for (const id of state.queue) {
      const branch = state.open(id);
      do {
        if (state.header.pausedBy) return true;
        if (mustYield()) return false;
        hasMoved = true;
      } while (move(context, branch));
    }
    const task = journal && state.nextRecall;
    if (!journal || task === undefined) return true;
    if (mustYield() || !deliverRecalled(context, journal, task)) return false;
  }
}

function requestYield(context: Context): void {
  const { header } = context.state;
  if (header.yieldTask !== undefined) return;
  header.yieldTask = context.state.nextNumber();
  context.command({ kind: 'yield', task: header.yieldTask, chore: context.wanted });
}
