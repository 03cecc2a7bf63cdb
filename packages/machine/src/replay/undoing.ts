// A handler can leave its effect to a later step, as with a flag that decides whether to refund, or whether to void or capture.

import { CHILD_ACTION, type Path, type Program, type Step, type StepOf } from '@stepwell/language';
import { lineageOfStep, orderOf, stepsByPath } from '../program.ts';
import type { State } from '../state/state.ts';
import { mayBeCaught } from '../steps/tolerance.ts';
import { type Influence, type Sources, traceInfluence } from './influence.ts';
import { mayUndo, pathOfMark } from './mark.ts';
import type { Reach } from './onward.ts';
import type { Chosen } from './parking.ts';
import { pastOf } from './past.ts';

function isWithin(program: Program, one: Path, outer: Path | null | undefined): boolean {
  return lineageOfStep(program, one).some((step) => step.path === outer);
}

function stepsWithin(program: Program, outer: Path | null | undefined): Path[] {
  return program.steps.flatMap(({ path }) => (isWithin(program, path, outer) ? path : []));
}

/** Those of `around` whose body has the step, innermost first. */
function triesAround(program: Program, path: Path, around: readonly Step[]): StepOf<'try'>[] {
  return around.flatMap((step) => (step.kind === 'try' && isWithin(program, path, step.body) ? step : []));
}

/** The steps of a `try` that a step's failure skips. A call has a result only if it succeeds, whereas a fork hands on the data of its good items in any case. */
function skippedBy(program: Program, path: Path, { body }: StepOf<'try'>): Path[] {
  const isCall = stepsByPath(program).get(path)?.kind === 'call';
  return stepsWithin(program, body).filter((one) =>
    one === path ? isCall : orderOf(program, one) > orderOf(program, path) && !isWithin(program, one, path),
  );
}

function trace(program: Program, steps: readonly Path[], more?: Partial<Sources>): Influence {
  return traceInfluence(program, { steps: new Set(steps), failsOnlyByRaise: true, ...more });
}

/**
 * Whether the run has had an effect that these steps decide on, or that takes a flag of theirs as an argument. A variable that
 * the `try` would have filled from a result holds the data that a replay mends, even where a handler has put a fallback there.
 */
function decideAnEffect({ program, seen }: Reach, deciding: readonly Path[], skipped: readonly Path[]): boolean {
  if (deciding.length === 0) return false;
  const giving = skipped.filter((path) => /^(call|fork)$/.test(stepsByPath(program).get(path)?.kind ?? ''));
  const { written } = trace(program, giving, { isDataOnly: true });
  const data = new Set(skipped.flatMap((path) => [...(written.get(path) ?? [])]));
  const { steered, gated, provoked } = trace(program, deciding);
  return [...steered, ...gated, ...provoked, ...trace(program, deciding, { butFor: data }).readers].some(
    (path) => seen.has(path) && !deciding.includes(path) && mayUndo(stepsByPath(program).get(path)),
  );
}

/** Whether the run has had an effect that might have been another, or none, had this step's failure not been caught. */
function mayBeUndoneLater(reach: Reach, path: Path): boolean {
  const { program } = reach;
  const catcher = triesAround(program, path, lineageOfStep(program, path)).find(({ except }) => except);
  if (!catcher) return false;
  const skipped = skippedBy(program, path, catcher);
  return decideAnEffect(reach, [...stepsWithin(program, catcher.except?.body), ...skipped], [path, ...skipped]);
}

/** The same for an item that has died. What it skipped is only data that its fan-out lacks, unless a `finally` goes by that. */
function mayBeUndoneByFlag(reach: Reach, path: Path): boolean {
  const { program } = reach;
  const around = lineageOfStep(program, path).slice(1);
  const end = around.findIndex(({ kind }) => kind === 'fork');
  return triesAround(program, path, end < 0 ? around : around.slice(0, end)).some((step) => {
    const skipped = skippedBy(program, path, step);
    const { readers, steered } = trace(program, skipped);
    const cleaning = stepsWithin(program, step.finally).filter((one) => readers.has(one) || steered.has(one));
    return decideAnEffect(reach, [...stepsWithin(program, step.except?.body), ...cleaning], [path, ...skipped]);
  });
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
    return step && (step.kind === 'fork' ? mayBeCaught(run.program, step) : record?.has('isCaught')) ? step.path : [];
  });
  const passed = [...new Set(past.map((id) => String(pastOf(run, id)?.get('path'))))];
  const altered = new Set(chosen.flatMap(({ stopped }) => (stopped?.isAltered && pathOfMark(stopped)) || []));
  const flagged = [...altered].filter((path) => passed.some((fork) => isWithin(reach.program, path, fork)));
  return (
    [...new Set(caught)].some((path) => mayBeUndoneLater(reach, path)) ||
    flagged.some((path) => mayBeUndoneByFlag(reach, path))
  );
}

/** Those of the steps that start a child, and whose caught failure may have been undone in that way. */
export function childrenUndoneLater(reach: Reach, paths: Iterable<Path>): Path[] {
  return [...paths].filter((path) => {
    const step = stepsByPath(reach.program).get(path);
    return step?.kind === 'call' && step.action === CHILD_ACTION && mayBeUndoneLater(reach, path);
  });
}
