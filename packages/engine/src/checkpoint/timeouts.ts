// A timeout leaves out the time in which the pause of a workflow stopped its run, or a child that it waits for. That is
// settled when the timeout comes due or such a child ends, so pausing and unpausing touch no run.
import { callsUnder, timersAround } from '@stepwell/machine';
import { type Awaited, type Db, hasPausesSince, listPausedSpans, type OpenTask } from '@stepwell/store';
import type { ActiveRun } from './active-run.ts';
import type { Work } from './work.ts';

/** While a run further down is paused, a timeout that is nearly over is looked at no more often than this. */
const LEAST_WAIT_MS = 1000;

interface Paused {
  readonly ms: number;
  readonly isLasting: boolean;
  /** The workflow whose pause now stops the run itself, or a child of its own. */
  readonly by: string | null;
}

type Timeout = Pick<OpenTask, 'run' | 'counted_at'>;

/** A timer with a path gathers a batch. */
const isTimeout = ({ kind, path }: OpenTask): boolean =>
  kind === 'timer' ? path === null : kind === 'lock' || kind === 'signal' || kind === 'approval';

export async function pausedSinceCounted(
  db: Db,
  { run, counted_at }: Timeout,
  now: Date,
  awaited = (): Awaited => ({ calls: [], ended: [] }),
): Promise<Paused> {
  const since = counted_at ?? new Date(0);
  const spans = (await hasPausesSince(db, since)) ? await listPausedSpans(db, run, since, now, awaited()) : [];
  let [ms, reached] = [0, since.getTime()];
  for (const { from, to } of spans) {
    const end = (to ?? now).getTime();
    ms += Math.max(end - Math.max(from.getTime(), reached), 0);
    reached = Math.max(reached, end);
  }
  const lasting = spans.filter(({ to }) => to === null);
  return { ms, isLasting: lasting.length > 0, by: lasting.find(({ holder }) => holder !== null)?.holder ?? null };
}

function pausedOf(db: Db, { now }: Work, run: ActiveRun, task: OpenTask): Promise<Paused> {
  const ended = run.endedUnder.get(task.id) ?? [];
  run.endedUnder.delete(task.id);
  if (task.kind !== 'timer') return pausedSinceCounted(db, task, now);
  return pausedSinceCounted(db, task, now, () => ({ calls: callsUnder(run.state, task.id), ended }));
}

/** Gives a timeout the time that pauses have taken from it. Returns true if it was put off into the future. */
export async function putOffForPauses(db: Db, work: Work, run: ActiveRun, task: OpenTask): Promise<boolean> {
  if (!isTimeout(task)) return false;
  const { tasks, now } = work;
  const { ms, isLasting, by } = await pausedOf(db, work, run, task);
  if (ms === 0 && task.held_by === null) return false;
  const leftMs = Number(task.due_at) + ms - now.getTime();
  const waitMs = isLasting && by === null && leftMs > 0 ? Math.max(leftMs, LEAST_WAIT_MS) : leftMs;
  tasks.park(task, new Date(now.getTime() + waitMs), { counted_at: now, held_by: leftMs > 0 ? by : null });
  return leftMs > 0;
}

/** Call it before the run hears of a child's end, after which nothing says which timeouts were waiting for that child. */
export function noteChildEnded({ followUps }: Work, run: ActiveRun, { id, child }: OpenTask): void {
  for (const timer of child === null ? [] : timersAround(run.state, id)) {
    const ended = run.endedUnder.get(timer) ?? [];
    if (ended.push(child as string) > 1) continue;
    run.endedUnder.set(timer, ended);
    followUps.push({ kind: 'countPauses', run: run.row.key, id: timer });
  }
}

/** The machine has stopped the run's clock, which it had set for `dueAt`. It is owed all that pauses have added since. */
export async function stopClock(db: Db, work: Work, run: ActiveRun, task: OpenTask, dueAt: number): Promise<void> {
  work.tasks.remove(task);
  const ms = Number(task.due_at) - Math.trunc(dueAt) + (await pausedOf(db, work, run, task)).ms;
  if (ms > 0) run.feed({ kind: 'credit', ms });
}
