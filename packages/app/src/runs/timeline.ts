import type { RunView, StepView, Totals } from '@stepwell/contract';
import { describeStep, type Program, type Step } from '@stepwell/language';
import { stepsByPath } from '@stepwell/machine';
import type { StepTotal, TaskTotal } from '@stepwell/store';

type Count = keyof StepView['counts'];

const INSTANT: readonly Step['kind'][] = ['nothing', 'assign', 'return', 'raise', 'cancel'];

function activityOf({ kind, state, has_turn }: TaskTotal): Count {
  if (state !== 'waiting') return state === 'running' ? 'running' : 'queued';
  if (kind === 'timer') return 'queued';
  if (kind === 'lock') return 'locked';
  if (has_turn) return 'throttled';
  if (kind === 'signal' || kind === 'approval' || kind === 'pause') return 'waiting';
  return kind === 'sleep' ? 'sleeping' : kind === 'child' ? 'awaitingChild' : 'backingOff';
}

const earliest = (known: string | null, time: string): string => (known !== null && known < time ? known : time);
const latest = (known: string | null, time: string): string => (known !== null && known > time ? known : time);

/** The fan-outs whose items have all completed, so that any failure of the step itself is a past one. */
export function mendedFanOuts({ fanOuts }: Totals, { error }: RunView): Set<string> {
  const whole = fanOuts.filter(({ path, total, states }) => states.completed === total && path !== error?.path);
  return new Set(whole.map(({ path }) => path));
}

/** The steps that a run has reached, in the order of its file. `mended` are the fan-outs that have no failure left. */
export function buildTimeline(
  program: Program,
  history: readonly StepTotal[],
  tasks: readonly TaskTotal[],
  mended: ReadonlySet<string>,
): StepView[] {
  const steps = stepsByPath(program);
  const lineage = (path: string | null): Step[] => {
    const step = steps.get(path ?? '');
    return step ? [step, ...lineage(step.parent)] : [];
  };
  // The body of a `try` or a switch case shares its step's name; it shows only where it does something itself.
  const isShown = (step: Step): boolean =>
    step.does !== '' &&
    ((step.kind !== 'block' && step.kind !== 'nothing') || step.name !== steps.get(step.parent ?? '')?.name);

  const views = new Map<string, StepView>();
  const viewOf = (step: Step): StepView => {
    const { path, name, line } = step;
    const depth = lineage(step.parent).filter(isShown).length;
    const does = describeStep(step);
    const view = views.get(path) ?? {
      path,
      name,
      line,
      depth,
      does,
      isInstant: INSTANT.includes(step.kind),
      counts: {},
      startedAt: null,
      finishedAt: null,
      wakesAt: null,
    };
    views.set(path, view);
    return view;
  };
  const note = (path: string, what: Count, count: number, from: Date | null, to: Date | null): void => {
    for (const view of lineage(path).map(viewOf)) {
      if (view.path === path && count > 0) view.counts[what] = (view.counts[what] ?? 0) + count;
      if (from) view.startedAt = earliest(view.startedAt, from.toISOString());
      if (to) view.finishedAt = latest(view.finishedAt, to.toISOString());
    }
  };

  // No replay marks the failures of a batch's call, since it makes new batches.
  const isMended = (path: string): boolean =>
    mended.has(path) || (lineage(path)[1]?.kind === 'call' && lineage(path).some((step) => mended.has(step.path)));
  for (const { path, status, is_replayed, count, started_at, finished_at } of history) {
    const isPast = status === 'failed' && (is_replayed || isMended(path));
    // What a replay has done again is counted once, and still says when the step began.
    note(path, isPast ? 'replayed' : status, isPast || !is_replayed ? count : 0, started_at, finished_at);
  }
  // Any step but a call or a graph's node is recorded as completed when it begins, also if it then fails.
  for (const { path, counts } of views.values()) {
    const [step, parent] = lineage(path);
    if (step?.kind === 'call' || (parent?.kind === 'fork' && parent.plan)) continue;
    const completed = (counts.completed ?? 0) - (counts.failed ?? 0);
    if (completed > 0) counts.completed = completed;
    else delete counts.completed;
  }
  for (const total of tasks) {
    note(total.path ?? '', activityOf(total), total.count, total.started_at, null);
    const view = views.get(total.path ?? '');
    if (view && total.state === 'waiting' && total.due_at)
      view.wakesAt = earliest(view.wakesAt, total.due_at.toISOString());
  }
  return program.steps.filter(isShown).flatMap(({ path }) => views.get(path) ?? []);
}
