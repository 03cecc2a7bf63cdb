import { withSuggestion } from '@stepwell/expressions';
import type { Path, Program, Step, StepOf } from '@stepwell/language';
import { stepsByPath } from '../program.ts';
import type { ForkFrame, Frame, Mark } from '../state/branch.ts';
import { digestOfEntries, digestOfLock, digestOfNodes } from './digest.ts';

/** What was asked of a run cannot be done as the run stands. Nothing has changed. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
}

/** A refusal that `--in-place` passes over. */
export class Risk extends Refusal {}

/** The step that a user means by a path or a name. */
export function findStep(program: Program, written: string): Step {
  const steps = stepsByPath(program);
  const named = program.steps.filter(
    ({ name, parent }) => name === written && steps.get(parent ?? '')?.name !== written,
  );
  const step = steps.get(written) ?? (named.length === 1 ? named[0] : undefined);
  if (step) return step;
  if (named.length > 1)
    throw new Refusal(
      `Several steps are called "${written}"; name one of ${named.map(({ path }) => path).join(', ')}.`,
    );
  throw new Refusal(
    withSuggestion(
      `There is no step "${written}"`,
      written,
      program.steps.map(({ name }) => name),
    ),
  );
}

const KINDS_OF_FRAME: Record<Frame['kind'], readonly Step['kind'][] | undefined> = {
  block: ['block', 'switch'],
  loop: ['loop'],
  try: ['try'],
  fork: ['fork'],
  guard: undefined,
};

export function checkStep(program: Program, path: Path, kinds?: readonly Step['kind'][]): void {
  const step = stepsByPath(program).get(path);
  if (!step) throw new Refusal(`The run stopped at or inside the step "${path}", which this file no longer has.`);
  if (kinds && !kinds.includes(step.kind))
    throw new Refusal(`The run stopped inside the step "${path}", which is another kind of step in this file.`);
}

function checkFork({ path, over, bodies, result, plan }: StepOf<'fork'>, frame: ForkFrame): void {
  const { total, isCollecting } = frame;
  if (frame.plan?.digest !== (plan && digestOfNodes(plan))) {
    throw new Refusal(
      'This file adds, removes, renames or reorders steps of the graph that the run stopped in. A new run can start at one of its steps with --from.',
    );
  }
  const change =
    !over && bodies.length !== total
      ? 'another number of branches'
      : result !== undefined && !isCollecting && 'a "result" that its finished items did not keep';
  if (change)
    throw new Refusal(
      `The run stopped inside "${path}", which this file gives ${change}. A new run can start there with --from.`,
    );
}

/** A lock's key is computed where its step begins, so one that is new cannot be taken in the middle. */
function checkLock(step: Step, { locks = [] }: Mark): void {
  if (!step.guard?.lock || locks.some((lock) => lock.path === step.path && lock.digest === digestOfLock(step))) return;
  throw new Refusal(
    `The run stopped inside "${step.path}", to which this file gives a new lock. To start that step again, add --rewind or --from.`,
  );
}

/** Refuses a position that a corrected file no longer has. */
export function checkPosition(program: Program, mark: Mark): void {
  const { frames, cursor, assigned } = mark;
  for (const frame of frames) {
    checkStep(program, frame.path, KINDS_OF_FRAME[frame.kind]);
    if (frame.kind !== 'guard') checkLock(stepsByPath(program).get(frame.path) as Step, mark);
    if (frame.kind === 'fork') checkFork(stepsByPath(program).get(frame.path) as StepOf<'fork'>, frame);
    if (frame.kind === 'try' && frame.pending?.kind === 'jump') checkStep(program, frame.pending.path);
  }
  if ('path' in cursor) checkStep(program, cursor.path, cursor.kind === 'receive' ? ['call'] : undefined);
  if (cursor.kind === 'leave' && cursor.completion.kind === 'jump') checkStep(program, cursor.completion.path);
  const step = assigned && 'path' in cursor ? stepsByPath(program).get(cursor.path) : undefined;
  if (!assigned || !step || (step.kind === 'assign' && digestOfEntries(step, assigned.count) === assigned.digest))
    return;
  throw new Refusal(
    `This file changes entries of "${step.path}" that had taken effect before one failed. To run all of them again, add --rewind ${step.path}.`,
  );
}
