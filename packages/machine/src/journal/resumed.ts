// A replay changes a branch where it had stopped: it renews its retries, and may correct or rewind it. An onward pass
// makes the same change when the branch gets there.
import { decode, type Value } from '@stepwell/expressions';
import { CHILD_ACTION, type Step } from '@stepwell/language';
import type { Context } from '../context.ts';
import { markStep, pathOfMark, supersede } from '../replay/mark.ts';
import { continueReplay } from '../replay/restore.ts';
import { type Branch, HIDDEN, type Mark } from '../state/branch.ts';
import { roundAt, roundOf } from './draws.ts';
import type { Journal } from './journal.ts';
import { isAffected } from './recall.ts';
import type { Resumed } from './records.ts';

/** A branch that a replay reopens. */
export interface Reopening {
  readonly item: number | null;
  /** Where it stopped. */
  readonly mark: Mark;
  readonly read: (name: string) => Value | undefined;
  readonly changes: Pick<Resumed, 'place' | 'rewind' | 'forks' | 'correctionJson'>;
}

/** `isApplied` says that the branch goes on from its mark at once, and not in a pass that has yet to reach it. */
export function noteResumed(context: Context, { item, mark, read, changes }: Reopening, isApplied: boolean): void {
  const { failure, keyTask: key, drawn, frames } = mark;
  const path = pathOfMark(mark);
  const paths = [path, failure?.path].filter((one) => one !== undefined);
  if (failure || key !== undefined) context.command({ kind: 'replayAttempts', item, paths });

  const isChanged = changes.rewind ?? changes.correctionJson ?? frames.find(({ kind }) => kind === 'guard');
  if (path === undefined || (isApplied && !isChanged)) return;
  const facts = { ...changes, key, drawn, round: roundAt(frames, read) };
  context.note({ kind: 'resumed', item, path, facts }, isApplied);
}

/**
 * Applies the next note that the branch has at this step, and says whether there was one. Unless it `isLastChance`, the
 * calls that came before the note go first.
 */
export function applyResumed(context: Context, journal: Journal, branch: Branch, step: Step, isLastChance = false) {
  const [item, { path }] = [branch.entry?.id ?? null, step];
  const note = branch.mark ? undefined : journal.note('resumed', item, path, () => roundOf(context, branch));
  if (!note) return false;
  const [earlier] = isLastChance ? [] : journal.calls(item, path, {});
  if (earlier && earlier.entry < note.entry && earlier.status !== 'cancelled') return false;
  journal.use(note);
  // A rewind leaves the call that was cut off here, and its child with it.
  if (earlier && earlier.entry < note.entry && note.facts.rewind !== undefined) journal.use(earlier);

  const { key, drawn, place, rewind, forks = [], correctionJson } = note.facts;
  // A call whose arguments may have changed must not pass for the one that was cut off.
  const keepsKey = step.kind === 'call' && (step.action === CHILD_ACTION || !isAffected(context, path));
  branch.reusedKey = keepsKey ? key : undefined;
  branch.reusedDraws = keepsKey ? drawn : undefined;
  const here = markStep(branch, path);
  const mark = rewind === undefined ? here : rewound(here, context.step(rewind));
  for (const frame of branch.frames) context.clearTimer(frame.timer);
  for (const fork of forks) {
    journal.useFork(fork);
    supersede(context, fork);
  }
  if (correctionJson) context.state.variables.set(branch.id, HIDDEN.correction, decode(correctionJson));
  branch.place ??= place;
  branch.mark = undefined;
  branch.replay = { past: [], mark, resume: mark };
  continueReplay(context, branch);
  return true;
}

function rewound({ frames, locks }: Mark, target: Step): Mark {
  const depth = frames.findLastIndex(({ path, kind }) => path === target.parent && kind !== 'guard') + 1;
  return { frames: frames.slice(0, depth), cursor: { kind: 'enter', path: target.path }, depth, locks };
}
