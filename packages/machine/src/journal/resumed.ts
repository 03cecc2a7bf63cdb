// A replay changes a branch where it had stopped: it renews its retries, and may correct or rewind it. An onward pass
// makes the same change when the branch gets there.
import { decode, type Value } from '@stepwell/expressions';
import { CHILD_ACTION, type Path, type Step } from '@stepwell/language';
import type { Context } from '../context.ts';
import { markStep, pathOfMark, setMark, supersede } from '../replay/mark.ts';
import { continueReplay } from '../replay/restore.ts';
import { type Branch, currentPath, HIDDEN, type Mark } from '../state/branch.ts';
import { assignEntries } from '../steps/simple.ts';
import type { Journal } from './journal.ts';
import { isAffected } from './match.ts';
import type { NoteOf, Resumed } from './records.ts';
import { isJournaled, roundAt, roundOf } from './rounds.ts';

type ResumedNote = NoteOf<'resumed' | 'resumedAfter'>;

/** A branch that a replay reopens. */
export interface Reopening {
  readonly item: number | null;
  readonly fork?: Path;
  /** Where it stopped. */
  readonly mark: Mark;
  readonly read: (name: string) => Value | undefined;
  readonly changes: Pick<Resumed, 'place' | 'rewind' | 'forks' | 'correctionJson'>;
}

/** `isApplied` says that the branch goes on from its mark at once, and not in a pass that has yet to reach it. */
export function noteResumed(context: Context, reopening: Reopening, isApplied: boolean): void {
  const { item, fork, mark, read, changes } = reopening;
  const { failure, keyTask: key, drawn, frames, assigned } = mark;
  const isAltered = Boolean(changes.rewind ?? changes.correctionJson);
  if (mark.isHandling && !isApplied && !isAltered) return;
  const at = pathOfMark(mark);
  const paths = [at, failure?.path].filter((one) => one !== undefined);
  if (failure || key !== undefined) context.command({ kind: 'replayAttempts', item, paths });

  const path = at ?? frames.at(-1)?.path ?? fork;
  const isNeeded = isAltered || (at !== undefined && (!isApplied || frames.some(({ kind }) => kind === 'guard')));
  if (path === undefined || !isNeeded) return;
  const round = isJournaled(context) ? roundAt(context.program, path, frames, read) : undefined;
  const facts = { ...changes, key, drawn, round, assigned: isAltered ? assigned : undefined };
  context.note({ kind: at === undefined ? 'resumedAfter' : 'resumed', item, path, facts }, isApplied);
  const { header } = context.state;
  if (isAltered) header.pinned = [...new Set([...(header.pinned ?? []), path, changes.rewind ?? path])];
}

/**
 * Applies the next note that the branch has at this step, and says whether there was one. Unless it `isLastChance`, the
 * calls that came before the note go first.
 */
export function applyResumed(context: Context, journal: Journal, branch: Branch, step: Step, isLastChance = false) {
  const [item, { path }] = [branch.entry?.id ?? null, step];
  const note = branch.mark ? undefined : journal.note('resumed', item, path, () => roundOf(context, branch));
  if (!note) return false;
  const [earlier] = isLastChance ? [] : journal.calls(item, path, { round: note.facts.round });
  if (earlier && earlier.entry < note.entry && earlier.status !== 'cancelled') return false;
  const { key, drawn, rewind, assigned } = note.facts;
  if (assigned && step.kind === 'assign') {
    assignEntries(context, branch, step, assigned.count);
    branch.assigned = assigned;
  }
  // A rewind leaves the call that was cut off here, and its child with it.
  if (earlier && earlier.entry < note.entry && rewind !== undefined) journal.use(earlier);

  // A call whose arguments may have changed must not pass for the one that was cut off.
  const keepsKey = step.kind === 'call' && (step.action === CHILD_ACTION || !isAffected(context, path));
  branch.reusedKey = keepsKey ? key : undefined;
  branch.reusedDraws = keepsKey ? drawn : undefined;
  resume(context, journal, branch, note, markStep(branch, path));
  return true;
}

/** The same for a branch that has come to the end of the steps inside a frame, or of its own. */
export function applyResumedAfter(context: Context, journal: Journal, branch: Branch): boolean {
  const [item, path] = [branch.entry?.id ?? null, currentPath(branch) ?? ''];
  const note = branch.mark ? undefined : journal.note('resumedAfter', item, path, () => roundOf(context, branch));
  if (note) resume(context, journal, branch, note, setMark(branch, branch.cursor));
  return note !== undefined;
}

function resume(context: Context, journal: Journal, branch: Branch, note: ResumedNote, here: Mark): void {
  const { place, rewind, forks = [], correctionJson } = note.facts;
  journal.use(note);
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
}

function rewound({ frames, locks }: Mark, target: Step): Mark {
  const depth = frames.findLastIndex(({ path, kind }) => path === target.parent && kind !== 'guard') + 1;
  return { frames: frames.slice(0, depth), cursor: { kind: 'enter', path: target.path }, depth, locks };
}
