import type { Path, Program } from '../program.ts';
import { ControlFlow } from './control-flow.ts';
import { Liveness, READS } from './liveness.ts';

/** Tells whether a variable may be read before it is set, from the start of a step on or, without one, from anywhere. */
export function neededVariables({ steps, first }: Program): (from: Path | undefined, name: string) => boolean {
  // A call's operands hold all that its arguments read of the run's variables, and a batch's call is in no list of steps.
  const shared = new Map(steps.map((step) => [step.path, step]));
  const reading = steps.map((step) => {
    if (step.kind !== 'call') return step;
    const call = shared.get(step.batch?.call ?? '');
    const elements = [step, ...(call?.kind === 'call' ? [call] : [])].flatMap((one) => one.operands ?? [one.args]);
    return {
      ...step,
      args: { kind: 'list', elements: [...elements, ...(step.batch?.take ? [step.batch.take] : [])] },
    } as const;
  });
  const liveness = new Liveness(new ControlFlow(reading, first), READS);
  return (from, name) => liveness.isNeededAt(from, name);
}
