import { type ActionResult, refuseWait, signalOutcome, waitTimedOut } from '@stepwell/actions';
import type { Limits } from '@stepwell/expressions';
import type { Doubt, Outcome } from '@stepwell/machine';
import { type Db, listPauses, type OpenTask, saveDeciders, takeSignal, waitsForLock } from '@stepwell/store';
import type { ActiveRun } from './active-run.ts';
import type { Work } from './work.ts';

/** Leaves a task to wait for a signal or a person, holding no worker. A signal that came early ends the wait at once. */
export async function beginWait(
  db: Db,
  { tasks, now }: Work,
  run: ActiveRun,
  task: OpenTask,
  wait: Extract<ActionResult, { text: string }>,
  limits: Limits,
): Promise<void> {
  const refusal = wait.kind === 'signal' && refuseWait(run.program, wait.text);
  if (refusal) return run.settle(task, refusal);
  const early = wait.kind === 'signal' ? await takeSignal(db, task.run, wait.text) : undefined;
  if (early !== undefined) return run.settle(task, signalOutcome(run.program, wait.text, early, limits));
  if (wait.deciders) await saveDeciders(db, task.run, task.id, wait.deciders);
  const dueAt = wait.timeoutMs === undefined ? null : new Date(now.getTime() + wait.timeoutMs);
  tasks.park(task, dueAt, { kind: wait.kind, wait: wait.text, counted_at: now });
  run.feed({ kind: 'waiting', task: task.id, isWaiting: true });
}

/** Leaves the call of a child to wait until its doubt is waived. */
export function beginPause({ tasks, now }: Work, run: ActiveRun, task: OpenTask, doubt: Doubt): void {
  tasks.park(task, null, { kind: 'pause', wait: JSON.stringify(doubt), started_at: now });
  run.feed({ kind: 'paused', task: task.id, isPaused: true });
  run.feed({ kind: 'waiting', task: task.id, isWaiting: true });
}

/** The call of a child is made again. A task that the machine made for the pause has nothing else to do. */
export function endPause({ tasks }: Work, run: ActiveRun, task: OpenTask): void {
  if (task.action === null) tasks.remove(task);
  else tasks.requeue(task, { kind: 'call', wait: null });
  run.feed({ kind: 'waiting', task: task.id, isWaiting: false });
  run.feed({ kind: 'paused', task: task.id, isPaused: false });
}

/**
 * A paused replay may be the one that holds a lock, so time spent in a pause must not time anything out. While the family
 * is paused and waits for a lock, the timeouts of that wait, of blocks and of the run are put off. Each gets one more
 * full period after the pause, and `attempt` 2 marks that this is still owed. Returns true if the task was put off.
 */
export async function outlastsPause(db: Db, { tasks, now }: Work, task: OpenTask): Promise<boolean> {
  if (task.kind !== 'lock' && (task.kind !== 'timer' || task.timeout_ms === null)) return false;
  const isPaused =
    (await listPauses(db, task.root)).length > 0 && (task.kind === 'lock' || (await waitsForLock(db, task.root)));
  if (!isPaused && task.attempt === 1) return false;
  tasks.park(task, new Date(now.getTime() + Math.max(task.timeout_ms ?? 0, 1000)), {
    attempt: isPaused ? 2 : 1,
    counted_at: now,
  });
  return true;
}

/** What it means for a waiting task that its time has come. */
export function outcomeWhenDue({ kind, wait }: OpenTask): Outcome {
  const canTimeOut = kind === 'lock' || kind === 'signal' || kind === 'approval';
  return canTimeOut ? waitTimedOut(kind, wait ?? '') : { kind: 'result', value: null };
}
