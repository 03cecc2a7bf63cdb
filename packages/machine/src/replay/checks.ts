import { withSuggestion } from '@stepwell/expressions';
import type { Path, Program, Step } from '@stepwell/language';
import { stepsByPath } from '../context.ts';
import type { Frame, Mark } from '../state/branch.ts';

/** What was asked of a run cannot be done as the run stands. Nothing has changed. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
}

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

/** Refuses a position that a corrected file no longer has. */
export function checkPosition(program: Program, { frames, cursor }: Mark): void {
  for (const frame of frames) {
    checkStep(program, frame.path, KINDS_OF_FRAME[frame.kind]);
    if (frame.kind === 'try' && frame.pending?.kind === 'jump') checkStep(program, frame.pending.path);
  }
  if ('path' in cursor) checkStep(program, cursor.path);
  if (cursor.kind === 'leave' && cursor.completion.kind === 'jump') checkStep(program, cursor.completion.path);
}

/** The mark moved back to `target`, if that is a step of this branch whose surroundings the mark is still inside of. */
export function rewind(mark: Mark, fork: Path | null, target: Step): Mark | undefined {
  const inside = mark.frames.findLastIndex(
    ({ path, kind }) => path === target.parent && kind !== 'guard' && kind !== 'fork',
  );
  if (inside < 0 && target.parent !== fork) return undefined;
  const frames = mark.frames.slice(0, inside + 1);
  const isInHandler = (frame: Frame): boolean => frame.kind === 'try' && frame.path === target.parent;
  if (frames.some(isInHandler)) return undefined;
  // Starting before the `try` whose handler ran does again whatever that handler undid inside it.
  const undoneFrom = mark.undoneFrom !== undefined && mark.undoneFrom < frames.length ? mark.undoneFrom : undefined;
  return { frames, cursor: { kind: 'enter', path: target.path }, depth: frames.length, undoneFrom };
}
