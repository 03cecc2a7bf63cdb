// A replay pauses at a step where going on could repeat an effect. No branch makes a move from then on, the calls that are
// under way end, and the run fails with every branch where it stood. So it goes on as if that step had only been slow.
import type { Path, Step } from '@stepwell/language';
import { startClock } from '../clock.ts';
import type { Context } from '../context.ts';
import { type Failure, failureAt } from '../failure.ts';
import { askForLock } from '../gates.ts';
import { CLEAN_UP_MS } from '../interrupt.ts';
import { reportItem } from '../ledger.ts';
import type { Event, TaskId } from '../protocol.ts';
import { type Branch, type BranchId, type FrameOf, HIDDEN, type Pause, ROOT } from '../state/branch.ts';
import type { State } from '../state/state.ts';
import { startAttempt } from '../steps/guard.ts';
import { EVERY_CHILD } from './children.ts';

/** The branch tries this step again when the replay goes on. Of several refusals, the run shows the first. */
export function pause(context: Context, branch: Branch, step: Step, cause: Failure): void {
  const { header } = context.state;
  const call = branch.cursor.kind === 'await' ? branch.cursor : undefined;
  const failure = failureAt(step, cause);
  if (call) [branch.reusedKey, branch.reusedDraws] = [call.keyTask, call.facts?.drawn];
  else context.noteFailure(branch, failure);
  branch.cursor = { kind: 'refused', path: step.path, facts: call?.facts };
  header.pause ??= { failure, ending: header.ending };
}

/** The steps at which a paused run's branches were refused, each with the key of its child if it has one. */
export function refusalsOf(
  state: State,
): { readonly path: Path; readonly item: number | null; readonly child?: TaskId }[] {
  return [...state.branches].flatMap(({ cursor, entry, reusedKey }) =>
    cursor.kind === 'refused' ? { path: cursor.path, item: entry?.id ?? null, child: reusedKey } : [],
  );
}

/** Takes a pause as far as it can go after an event. Says whether the branches may move. */
export function settlePause(context: Context): boolean {
  const { state } = context;
  const { pause } = state.header;
  if (!pause) return true;
  if (pause.isOver) return pause.gate === undefined && !retakeLock(context, pause) && lift(context, pause);

  const busy = new Set<BranchId>();
  for (const branch of state.branches) {
    const { cursor } = branch;
    if (cursor.kind === 'await' && cursor.recalls === undefined)
      for (const { id } of state.lineageOf(branch)) busy.add(id);
  }
  for (const branch of state.branches)
    if (!busy.has(branch.id) && hasTasks(branch)) rest(context, state.open(branch.id));
  if (busy.size > 0) return false;

  for (const branch of state.branches) reportItem(context, branch, { state: 'pending' });
  const ending = { status: 'failed', failure: pause.failure } as const;
  Object.assign(state.header, { ending, clock: undefined, yieldTask: undefined });
  context.command({ kind: 'finish', ending });
  return false;
}

function hasTasks({ cursor, frames, locks }: Readonly<Branch>): boolean {
  const isTimed = frames.some(({ timer }) => timer !== undefined);
  return cursor.kind === 'gate' || cursor.kind === 'backOff' || locks !== undefined || isTimed;
}

/** A branch that stands still keeps nobody from a lock, and does not time out. */
function rest(context: Context, branch: Branch): void {
  const { cursor, frames } = branch;
  if (cursor.kind === 'gate' || cursor.kind === 'backOff') {
    const guard = frames.at(-1) as FrameOf<'guard'>;
    context.clearTimer(cursor.task);
    context.unlock(branch, ({ task }) => task === cursor.task);
    if (branch.replay) branch.cursor = { kind: 'resume' };
    else if (cursor.kind === 'backOff') startAttempt(context, branch, guard);
    else {
      guard.throttle = undefined;
      branch.cursor = { kind: 'admit', path: guard.path };
    }
    context.state.enqueue(branch);
  }
  for (const frame of frames.filter(({ timer }) => timer !== undefined)) {
    context.clearTimer(frame.timer);
    Object.assign(frame, { timer: undefined, isPaused: true });
  }
  if (branch.locks) branch.lapsedLocks = [...branch.locks, ...(branch.lapsedLocks ?? [])];
  context.unlock(branch, () => true);
}

/** Reopens a paused run. */
export function unpause(context: Context, { waived, commonJson }: Extract<Event, { kind: 'unpause' }>): void {
  const { state, program } = context;
  const { pause, pass } = state.header;
  if (pause) pause.isOver = true;
  if (pass) Object.assign(pass, { version: state.nextNumber(), waived });
  state.variables.edit(ROOT, HIDDEN.orders, [], [['set', commonJson, EVERY_CHILD]]);
  for (const branch of state.branches) reportItem(context, branch, { state: 'running' });
  startClock(context, program.timeoutMs);
}

/** Asks for the next lock that a branch gave up, outermost first, and says whether there was one. */
function retakeLock(context: Context, pause: Pause): boolean {
  const { state } = context;
  const branches = [...state.branches];
  const [first] = branches.filter(({ lapsedLocks }) => lapsedLocks).sort((a, b) => a.id - b.id);
  const [lock, ...later] = first?.lapsedLocks ?? [];
  if (!first || !lock) return false;
  const branch = state.open(first.id);
  branch.lapsedLocks = later.length > 0 ? later : undefined;
  pause.gate = state.nextNumber();
  // No branch moves until all have their locks, so each lock that is back waits for this one.
  const holding = branches.flatMap(({ locks = [] }) => locks);
  askForLock(context, branch, { ...lock, task: pause.gate }, holding, state.peek(ROOT)?.stop && CLEAN_UP_MS);
  return true;
}

/** Ends the wait for a lock that was given up. Without that lock, the run is paused again. */
export function endRetaking(context: Context, pause: Pause, isHeld: boolean): void {
  if (!isHeld) {
    context.clearTimer(pause.gate);
    pause.isOver = undefined;
  }
  pause.gate = undefined;
}

function lift(context: Context, { ending }: Pause): true {
  const { state } = context;
  Object.assign(state.header, { pause: undefined, ending });
  for (const { id, frames } of state.branches) {
    for (const frame of frames.filter(({ isPaused }) => isPaused)) {
      const afterMs = frame.kind === 'try' ? CLEAN_UP_MS : (context.step(frame.path).guard?.timeoutMs ?? 0);
      Object.assign(frame, { timer: context.setTimer(state.open(id), afterMs), isPaused: undefined });
    }
  }
  return true;
}
