// A handler can leave its effect to a later step, as with a flag that decides whether to refund, or whether to void or capture.

import { CHILD_ACTION, type Path, type Program } from '@stepwell/language';
import { lineageOfStep, orderOf, stepsByPath } from '../program.ts';
import type { State } from '../state/state.ts';
import { traceInfluence } from './influence.ts';
import { pathOfMark } from './mark.ts';
import type { Reach } from './onward.ts';
import type { Chosen } from './parking.ts';
import { pastOf } from './past.ts';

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

/** Whether the run has had an effect that these steps decide on, or that takes what `flagging` sets as an argument. */
function decideAnEffect({ program, seen }: Reach, deciding: readonly Path[], flagging: readonly Path[]): boolean {
  if (deciding.length === 0) return false;
  const trace = (steps: readonly Path[]) => traceInfluence(program, { steps: new Set(steps), failsOnlyByRaise: true });
  const { steered, gated, provoked } = trace(deciding);
  return [...steered, ...gated, ...provoked, ...trace(flagging).readers].some(
    (path) => seen.has(path) && !deciding.includes(path) && stepsByPath(program).get(path)?.kind === 'call',
  );
}

/** Whether the run has had an effect that might have been another, or none, had this step's failure not been caught. */
function mayBeUndoneLater(reach: Reach, path: Path): boolean {
  const { program } = reach;
  const { handling, skipped } = aroundFailure(program, path);
  if (handling.length === 0) return false;
  // What is made from the step's result is the data that a replay mends. Any other assignment tells only that it succeeded.
  const { readers, steered } = traceInfluence(program, { steps: new Set([path]), failsOnlyByRaise: true });
  const isFlag = (one: Path): boolean =>
    stepsByPath(program).get(one)?.kind === 'assign' && !readers.has(one) && !steered.has(one);
  return decideAnEffect(reach, [...handling, ...skipped], [...handling, ...skipped.filter(isFlag)]);
}

/** The same for an item that its handler let die. What it skipped is only data that its fan-out lacks. */
function mayBeUndoneByFlag(reach: Reach, path: Path): boolean {
  const { handling } = aroundFailure(reach.program, path);
  return decideAnEffect(reach, handling, handling);
}

/** The same for any of the chosen items, and of the forks and children that the run has gone past. */
export function isUndoneLater(
  run: { readonly program: Program; readonly state: State },
  reach: Reach,
  chosen: readonly Chosen[],
  past: readonly number[],
): boolean {
  const caught = past.flatMap((id) => {
    const record = pastOf(run, id);
    const step = stepsByPath(run.program).get(String(record?.get('path')));
    return step && (step.kind === 'fork' ? step.onError !== 'ignore' : record?.has('isCaught')) ? step.path : [];
  });
  const flagged = chosen.flatMap(
    ({ fork, stopped }) => (stopped?.isAltered && past.includes(fork) && pathOfMark(stopped)) || [],
  );
  return (
    [...new Set(caught)].some((path) => mayBeUndoneLater(reach, path)) ||
    [...new Set(flagged)].some((path) => mayBeUndoneByFlag(reach, path))
  );
}

/** Those of the steps that start a child, and whose caught failure may have been undone in that way. */
export function childrenUndoneLater(reach: Reach, paths: Iterable<Path>): Path[] {
  return [...paths].filter((path) => {
    const step = stepsByPath(reach.program).get(path);
    return step?.kind === 'call' && step.action === CHILD_ACTION && mayBeUndoneLater(reach, path);
  });
}
