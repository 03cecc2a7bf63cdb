// A handler can leave its effect to a later step, as with a flag that decides a refund.

import { CHILD_ACTION, type Path } from '@stepwell/language';
import { lineageOfStep, stepsByPath } from '../program.ts';
import { traceInfluence } from './influence.ts';
import type { Reach } from './onward.ts';

/** Whether the run has had an effect, beyond the `try` around this step, that the step's failure may have decided on. */
export function mayBeUndoneLater({ program, seen }: Reach, path: Path): boolean {
  const [step, ...around] = lineageOfStep(program, path);
  const catcher = around.find((one) => one.kind === 'try' && one.except);
  if (!catcher) return false;
  // A call has a result only if it succeeds, whereas a fork hands on the data of its good items in any case.
  const steps = new Set(step?.kind === 'call' ? [path] : []);
  const { steered, gated, provoked } = traceInfluence(program, { steps, caught: new Set([path]) });
  return [...steered, ...gated, ...provoked].some((one) => {
    const lineage = lineageOfStep(program, one);
    return seen.has(one) && lineage[0]?.kind === 'call' && !lineage.includes(catcher);
  });
}

/** Those of the steps that start a child, and whose caught failure may have been undone in that way. */
export function childrenUndoneLater(reach: Reach, paths: Iterable<Path>): Path[] {
  return [...paths].filter((path) => {
    const step = stepsByPath(reach.program).get(path);
    return step?.kind === 'call' && step.action === CHILD_ACTION && mayBeUndoneLater(reach, path);
  });
}
