import type { AttemptView, StepView } from '@stepwell/contract';
import type { Counts } from '../ui/badge.tsx';
import type { Shown } from './data.ts';

const UNDER_WAY = [
  'waiting',
  'locked',
  'backingOff',
  'running',
  'throttled',
  'sleeping',
  'awaitingChild',
  'queued',
] as const;

export interface Standing {
  /** Absent until the run reaches the step. */
  readonly state?: string;
  readonly items?: Counts;
}

/** The steps that have been reached inside one. In a graph file, their paths do not begin with its own. */
export function stepsInside(steps: readonly StepView[], path: string): StepView[] {
  const outer = steps.find((step) => step.path === path);
  if (!outer) return [];
  const later = steps.slice(steps.indexOf(outer) + 1);
  const end = later.findIndex(({ depth }) => depth <= outer.depth);
  return end < 0 ? later : later.slice(0, end);
}

/** How a step stands, with all that is inside it. */
export function standingOf({ run, details, totals }: Shown, path: string): Standing {
  const own = details.steps.find((step) => step.path === path);
  if (!own) return {};
  const inside = [own, ...stepsInside(details.steps, path)];
  const isWithin = (other: string | null | undefined): boolean => inside.some((step) => step.path === other);
  const items = totals.fanOuts.find((fanOut) => isWithin(fanOut.path))?.states;
  const wasCut = run.status === 'cancelled' && inside.some((step) => step.counts.cancelled);
  const state =
    UNDER_WAY.find((one) => inside.some((step) => step.counts[one])) ??
    (wasCut ? 'cancelled' : undefined) ??
    (isWithin(run.error?.path) || items?.dead ? 'failed' : undefined) ??
    (['running', 'cancelled'] as const).find((one) => items?.[one]) ??
    (['completed', 'failed', 'cancelled', 'skipped'] as const).find((one) => own.counts[one]);
  return { state, items };
}

/** A step that holds others counts as completed once it has begun, so one that ran once takes its state from them. */
export function countsOf(shown: Shown, { path, counts: { replayed, ...counts } }: StepView): Counts {
  const isOnce = counts.completed === 1 && Object.keys(counts).length === 1;
  const present = isOnce ? { [standingOf(shown, path).state ?? 'completed']: 1 } : counts;
  return replayed ? { ...present, [beforeReplay('failed')]: replayed } : present;
}

/** No tone has such a state, so what is past is shown in grey. */
const beforeReplay = (status: string): string => `${status} before a replay`;

/** A mended fan-out's own failure is past too, though a replay went on from its items and not from it. */
export function stateOf({ status, isReplayed }: AttemptView, step?: StepView): string {
  const isMended = status === 'failed' && step?.counts.replayed && !step.counts.failed;
  return isReplayed || isMended ? beforeReplay(status) : status;
}
