// A handler can leave its effect to a later step, as with a flag that decides a refund.

import { CHILD_ACTION, type Path, type Program } from '@stepwell/language';
import { lineageOfStep, orderOf, stepsByPath } from '../program.ts';
import { traceInfluence } from './influence.ts';
import type { Reach } from './onward.ts';

/** The steps of the `except` that catches a step's failure, and those of its `try` that the failure skips. */
function aroundFailure(program: Program, path: Path): { handling: Path[]; skipped: Path[] } {
  const isWithin = (one: Path, outer: Path | null | undefined): boolean =>
    lineageOfStep(program, one).some((step) => step.path === outer);
  const catcher = lineageOfStep(program, path).find(
    (step) => step.kind === 'try' && step.except && isWithin(path, step.body),
  );
  if (catcher?.kind !== 'try') return { handling: [], skipped: [] };
  const within = (outer: Path | null | undefined): Path[] =>
    program.steps.flatMap((step) => (isWithin(step.path, outer) ? step.path : []));
  // A call has a result only if it succeeds, whereas a fork hands on the data of its good items in any case.
  const isSkipped = (one: Path): boolean =>
    stepsByPath(program).get(path)?.kind === 'call'
      ? orderOf(program, one) >= orderOf(program, path)
      : orderOf(program, one) > orderOf(program, path) && !isWithin(one, path);
  return { handling: within(catcher.except?.body), skipped: within(catcher.body).filter(isSkipped) };
}

function decideAnEffect({ program, seen }: Reach, deciding: readonly Path[]): boolean {
  if (deciding.length === 0) return false;
  const steps = new Set(deciding);
  const { steered, gated, provoked } = traceInfluence(program, { steps, failsOnlyByRaise: true });
  return [...steered, ...gated, ...provoked].some(
    (path) => seen.has(path) && !steps.has(path) && stepsByPath(program).get(path)?.kind === 'call',
  );
}

/** Whether the run has had an effect that it might have left out, had this step's failure not been caught. */
export function mayBeUndoneLater(reach: Reach, path: Path): boolean {
  const { handling, skipped } = aroundFailure(reach.program, path);
  return decideAnEffect(reach, [...handling, ...skipped]);
}

/** The same for an item that its handler let die. What it skipped is only data that its fan-out lacks. */
export function mayBeUndoneByFlag(reach: Reach, path: Path): boolean {
  return decideAnEffect(reach, aroundFailure(reach.program, path).handling);
}

/** Those of the steps that start a child, and whose caught failure may have been undone in that way. */
export function childrenUndoneLater(reach: Reach, paths: Iterable<Path>): Path[] {
  return [...paths].filter((path) => {
    const step = stepsByPath(reach.program).get(path);
    return step?.kind === 'call' && step.action === CHILD_ACTION && mayBeUndoneLater(reach, path);
  });
}
