// How many dead items a fork bears before it stops.
import { formatCount } from '@stepwell/expressions';
import type { Program, Step, StepOf } from '@stepwell/language';
import type { Failure } from '../failure.ts';
import { lineageOfStep } from '../program.ts';
import type { ForkFrame } from '../state/branch.ts';

type Fork = StepOf<'fork'>;

/** A percentage has at most six decimals, so in millionths it is whole. */
const MILLION = 1_000_000;

/** A fan-out that the run has gone past has nothing left to decide by its tolerance. */
export function mostFailures({ tolerate, onError }: Fork, frame?: Pick<ForkFrame, 'total' | 'isPast'>): number {
  if (!tolerate || !frame || frame.isPast) return onError === 'stop' ? 0 : Number.POSITIVE_INFINITY;
  if ('count' in tolerate) return tolerate.count;
  return Math.floor((frame.total * Math.round(tolerate.percent * MILLION)) / (100 * MILLION));
}

/** Whether a run that has gone past this fork's dead items may have done so by catching its failure. */
export function mayBeCaught(program: Program, step: Fork): boolean {
  const isTry = ({ kind }: Step): boolean => kind === 'try';
  return step.onError !== 'ignore' || (step.tolerate !== undefined && lineageOfStep(program, step.path).some(isTry));
}

export function itemsFailed(frame: ForkFrame, step: Fork): Failure {
  const { failed, total, firstFailure } = frame;
  const share = step.tolerate && 'percent' in step.tolerate ? ` (${step.tolerate.percent}%)` : '';
  const beyond = step.tolerate ? `, and the step tolerates ${formatCount(mostFailures(step, frame))}${share}` : '';
  const counted = `${formatCount(failed)} of ${formatCount(total)} ${step.over ? 'items' : 'branches'}`;
  return {
    code: 'items_failed',
    message: `${counted} failed${beyond}; the first was ${firstFailure}`,
    detailsJson: JSON.stringify({ failed, total }),
  };
}
