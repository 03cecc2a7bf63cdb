// The steps that a live branch is inside of have begun under the old file, and must be able to end under the new one.
import type { Path, Program, StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { isSame, stepIn } from '../edits/compare.ts';
import { findRenumbered } from '../edits/numbering.ts';
import { checkPosition, Refusal } from '../replay/checks.ts';
import { digestOfLock } from '../replay/digest.ts';
import { currentLimit } from '../replay/restore.ts';
import { type Branch, type Frame, ROOT } from '../state/branch.ts';

type Fork = StepOf<'fork'>;

/** What a fork's branches go by from their start to its end. */
const FIXED: readonly (readonly [what: string, of: (step: Fork) => unknown])[] = [
  ['whether it goes over a list', ({ over }) => over !== undefined],
  ['the "key" of its items', ({ over }) => [over?.key, over?.skipDuplicates]],
  ['its "shared" variables', ({ shared }) => shared.toSorted()],
  ['whether it has a "yield"', (step) => step.yield !== undefined],
  [
    'the dependencies of its steps',
    ({ plan }) => plan?.nodes.map(({ after, targets, repeats }) => [after, targets, repeats]),
  ],
];

/** The model may have asked for any tool that its conversation began with. */
function toolsInside({ steps }: Program, path: Path): string[] {
  return steps.flatMap((step) =>
    step.parent === path && step.kind === 'call' ? (step.tools ?? []).map(({ name }) => name) : [],
  );
}

function changeOf(program: Program, original: Program, path: Path): string | undefined {
  const [old, step] = [stepIn(original, path), stepIn(program, path)];
  if (old.kind !== step.kind) return 'its kind';
  const renumbered = findRenumbered(original, program, path);
  if (renumbered) return renumbered;
  const lost = toolsInside(original, path).find((name) => !toolsInside(program, path).includes(name));
  if (lost !== undefined) return `its tools, which lack "${lost}"`;
  if (step.guard?.lock && digestOfLock(old) !== digestOfLock(step)) return 'its "lock"';
  if (!old.guard !== !step.guard) return 'whether it has any of "retry", "timeout", "throttle" and "lock"';
  return old.kind === 'fork' && step.kind === 'fork'
    ? FIXED.find(([, of]) => !isSame(of(old), of(step)))?.[0]
    : undefined;
}

/** Beside the checks of a replay, which starts the innermost step afresh, since here that step goes on too. */
export function checkFrames(program: Program, original: Program, branches: readonly Readonly<Branch>[]): void {
  const begun = new Set<Path>();
  for (const { frames, cursor, locks, assigned, mark } of branches) {
    checkPosition(program, { frames, cursor, locks, assigned, depth: frames.length });
    if (mark) checkPosition(program, mark);
    for (const { path } of frames) begun.add(path);
    if ('path' in cursor && cursor.kind !== 'enter') begun.add(cursor.path);
  }
  for (const path of begun) {
    const change = changeOf(program, original, path);
    if (change) throw new Refusal(`The run is inside the step "${path}", and this file changes ${change}.`);
  }
}

/** A guard's timeout leaves out what it waits for before an attempt. */
function isAtWork({ frames, cursor }: Readonly<Branch>, frame: Frame): boolean {
  const isBefore = frame === frames.at(-1) && ['admit', 'gate', 'backOff'].includes(cursor.kind);
  return !isBefore && !frame.isExpired && !frame.isOverdue;
}

/** A changed timeout starts afresh and a changed limit holds at once, as in a replay. */
export function reviseFrames(
  context: Context,
  original: Program,
  { id, frames }: Readonly<Branch>,
  notes: Set<string>,
): void {
  const { state } = context;
  for (const frame of frames) {
    const [old, step] = [stepIn(original, frame.path), context.step(frame.path)];
    if (frame.kind === 'guard') {
      if (old.guard?.timeoutMs === step.guard?.timeoutMs || !isAtWork(state.peek(id) as Branch, frame)) continue;
      const branch = state.open(id);
      context.clearTimer(frame.timer);
      frame.timer = undefined;
      if (step.guard?.timeoutMs === undefined) continue;
      context.startTimeout(branch, frame);
      notes.add(`The timeout of "${step.path}" starts afresh.`);
      continue;
    }
    if ('over' in old && 'over' in step && !isSame(old.over?.list, step.over?.list))
      notes.add(`"${step.path}" goes on with the list that it began with.`);
    if (frame.kind !== 'fork' || isSame((old as Fork).limit, (step as Fork).limit)) continue;
    const branch = state.open(id);
    frame.limit = currentLimit(context, branch, frame);
    if (branch.cursor.kind === 'join' && !state.peek(ROOT)?.stop) state.enqueue(branch);
  }
}
