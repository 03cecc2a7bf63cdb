import type { ActionResult } from '@stepwell/actions';
import { decode } from '@stepwell/expressions';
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
): Promise<void> {
  const early = wait.kind === 'signal' ? await takeSignal(db, task.run, wait.text) : undefined;
  if (early !== undefined) return run.settle(task, { kind: 'result', value: decode(early) });
  if (wait.deciders) await saveDeciders(db, task.run, task.id, wait.deciders);
  const dueAt = wait.timeoutMs === undefined ? null : new Date(now.getTime() + wait.timeoutMs);
  tasks.park(task, dueAt, { kind: wait.kind, wait: wait.text });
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
 * A paused replay may be what holds a lock. So while its family waits for one, that wait does not time out, nor does a
 * block or a run. Each gets one more full timeout after the pause, and its `attempt` is 2 while that is owed. Says whether it goes on.
 */
export async function outlastsPause(db: Db, { tasks, now }: Work, task: OpenTask): Promise<boolean> {
  if (task.kind !== 'lock' && (task.kind !== 'timer' || task.timeout_ms === null)) return false;
  const isPaused =
    (await listPauses(db, task.root)).length > 0 && (task.kind === 'lock' || (await waitsForLock(db, task.root)));
  if (!isPaused && task.attempt === 1) return false;
  tasks.park(task, new Date(now.getTime() + Math.max(task.timeout_ms ?? 0, 1000)), { attempt: isPaused ? 2 : 1 });
  return true;
}

/** What it means for a waiting task that its time has come. */
export function outcomeWhenDue({ kind, wait }: OpenTask): Outcome {
  if (kind === 'lock')
    return { kind: 'failure', failure: { code: 'timeout', message: `the lock "${wait}" was not free in time` } };
  if (kind !== 'signal' && kind !== 'approval') return { kind: 'result', value: null };
  const message = kind === 'signal' ? `the signal "${wait}" did not come in time` : 'nobody decided in time';
  return { kind: 'failure', failure: { code: 'timeout', message } };
}
