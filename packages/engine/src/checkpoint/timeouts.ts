// A timeout leaves out the time in which its run was stopped by the pause of a workflow. That is settled only when the
// timeout comes due, so pausing and unpausing touch no run.
import { type Db, listPausedSpans, type OpenTask } from '@stepwell/store';
import type { ActiveRun } from './active-run.ts';
import type { Work } from './work.ts';

/** While a child is paused, a timeout that is nearly over is looked at no more often than this. */
const LEAST_WAIT_MS = 1000;

interface Paused {
  readonly ms: number;
  readonly isLasting: boolean;
  /** The workflow whose pause stops the run itself now. */
  readonly by: string | null;
}

/** A timer with a path gathers a batch. */
const isTimeout = ({ kind, path }: OpenTask): boolean =>
  kind === 'timer' ? path === null : kind === 'lock' || kind === 'signal' || kind === 'approval';

/** A timer may be waiting for a child, so the pauses of the runs below count for it too. */
export async function pausedSinceCounted(
  db: Db,
  { run, kind, counted_at }: Pick<OpenTask, 'run' | 'kind' | 'counted_at'>,
  now: Date,
): Promise<Paused> {
  const spans = await listPausedSpans(db, run, counted_at ?? new Date(0), kind === 'timer');
  let [ms, reached] = [0, counted_at?.getTime() ?? 0];
  for (const { from, to } of spans) {
    const end = (to ?? now).getTime();
    ms += Math.max(end - Math.max(from.getTime(), reached), 0);
    reached = Math.max(reached, end);
  }
  const lasting = spans.filter(({ to }) => to === null);
  return { ms, isLasting: lasting.length > 0, by: lasting.find(({ own }) => own !== null)?.own ?? null };
}

/** Gives a timeout that has come due the time that pauses have taken from it. Returns true if it was put off. */
export async function putOffForPauses(db: Db, { tasks, now }: Work, task: OpenTask): Promise<boolean> {
  if (!isTimeout(task)) return false;
  const { ms, isLasting, by } = await pausedSinceCounted(db, task, now);
  const leftMs = Number(task.due_at) + ms - now.getTime();
  if (leftMs <= 0) return false;
  const waitMs = isLasting && by === null ? Math.max(leftMs, LEAST_WAIT_MS) : leftMs;
  tasks.park(task, new Date(now.getTime() + waitMs), { counted_at: now, held_by: by });
  return true;
}

/** The machine has stopped the run's clock, which it had set for `dueAt`. It is owed all that pauses have added since. */
export async function stopClock(
  db: Db,
  { tasks, now }: Work,
  run: ActiveRun,
  task: OpenTask,
  dueAt: number,
): Promise<void> {
  tasks.remove(task);
  const ms = Number(task.due_at) - Math.trunc(dueAt) + (await pausedSinceCounted(db, task, now)).ms;
  if (ms > 0) run.feed({ kind: 'credit', ms });
}
