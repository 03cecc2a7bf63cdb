// An upgrade waits for a replay that is under way, and leaves a later one what it needs.
import type { Value, ValueMap } from '@stepwell/expressions';
import type { Path, Program } from '@stepwell/language';
import type { Context } from '../context.ts';
import { isSame, requestOf, stepIn } from '../edits/compare.ts';
import { findMove, findMoveInside } from '../edits/moves.ts';
import { isJournaled } from '../journal/rounds.ts';
import { stepsByPath } from '../program.ts';
import { Refusal } from '../replay/checks.ts';
import { traceInfluence } from '../replay/influence.ts';
import { mayUndo } from '../replay/mark.ts';
import { reviseWith } from '../replay/onward.ts';
import { listPast, pastOf } from '../replay/past.ts';
import { checkPinned } from '../replay/prepare.ts';
import { firstAround, stepsFrom } from '../replay/region.ts';
import { type Branch, currentPath, HIDDEN, ROOT } from '../state/branch.ts';
import type { Upgrade } from './change.ts';

/** Whether a replay has chosen items that are yet to be put back where they stopped. */
function isReopening({ state }: Context, branches: readonly Readonly<Branch>[]): boolean {
  const frames = branches.flatMap(({ frames }) => frames).filter((frame) => frame.kind === 'fork');
  const begun = frames.flatMap(({ id, reopened }) =>
    reopened && reopened.next >= reopened.count ? HIDDEN.reopened(id) : [],
  );
  const isLeft = ([name, record]: [string, Value]): boolean =>
    name.startsWith(HIDDEN.reopened('')) &&
    !begun.includes(name) &&
    ((record as ValueMap).get('branches') as Value[]).length > 0;
  return branches.some(({ replay }) => replay) || [...state.variables.of(ROOT)].some(isLeft);
}

/** A pass tells its calls from those in the journal by what it knows of the file that it began with. */
function hasJournalAhead({ state, journal }: Context, original: Program): boolean {
  const root = state.peek(ROOT) as Branch;
  const at = currentPath(root);
  if (!journal || at === undefined) return false;
  const from = firstAround(original, [at]);
  const ahead = new Set(stepsFrom(original, from).map(({ path }) => path));
  if (from === at && root.cursor.kind === 'await' && root.frames.length === 0) ahead.delete(at);
  return journal.hasUnusedCall(ahead);
}

export function checkReplays(context: Context, { original }: Upgrade, branches: readonly Readonly<Branch>[]): void {
  const { program, state } = context;
  if (state.header.pausedBy) throw new Refusal('Its replay has paused, and waits for an answer first.');
  if (isReopening(context, branches)) throw new Refusal('A replay has yet to reopen some of what it chose.');
  const isRecalling = ({ cursor, held }: Readonly<Branch>): boolean =>
    held !== undefined || (cursor.kind === 'await' && cursor.recalls !== undefined);
  if (branches.some(isRecalling) || hasJournalAhead(context, original))
    throw new Refusal('An onward replay has yet to go through calls that the run has made before.');

  checkPinned(context);
  for (const path of listPast(context).map((id) => String(pastOf(context, id)?.get('path')))) {
    const [old, step] = [stepsByPath(original).get(path), stepsByPath(program).get(path)];
    if (old && old.kind !== step?.kind)
      throw new Refusal(`The step "${path}" has failures that can still be replayed, so this file has to keep it.`);
  }
}

/** What has failed or was cancelled goes on in the new file too, if it is replayed. */
export function checkStopped(
  context: Context,
  { original, seen, tried }: Upgrade,
  branches: readonly Readonly<Branch>[],
): void {
  const files = { original, program: context.program, seen, tried };
  const marks = branches.flatMap(({ mark, origin }) => (mark && !mark.isCaught ? { ...mark, origin } : []));
  const forks = [...branches, ...marks]
    .flatMap(({ frames }) => frames)
    .flatMap((frame) => (frame.kind === 'fork' && (frame.failed > 0 || frame.givenUp) ? frame.path : []));
  const past = listPast(context).map((id) => String(pastOf(context, id)?.get('path')));
  const move = findMove(files, marks) ?? findMoveInside(files, [...forks, ...past]);
  if (move) throw new Refusal(move);
}

/** The finished effects whose arguments a pass would compute otherwise, although their data is the same. */
function findReworded(context: Context, { original, seen }: Upgrade, changed: readonly Path[]): Path[] {
  const { program } = context;
  const steps = new Set(changed.filter((path) => stepIn(program, path).kind !== 'call'));
  const { readers } = traceInfluence(program, { steps, isDataOnly: true });
  // A run that could go past no failure has not noted what its steps drew, or their rounds.
  const lacksNotes = !isJournaled({ ...context, program: original }) && isJournaled(context);
  return program.steps.flatMap((step) => {
    const old = stepsByPath(original).get(step.path);
    if (step.kind !== 'call' || old?.kind !== 'call' || !mayUndo(step)) return [];
    const shared = [old, step].map(
      (one, at) => one.batch && requestOf(stepIn(at ? program : original, one.batch.call, 'call')),
    );
    const differs = !isSame(requestOf(old), requestOf(step)) || !isSame(shared[0], shared[1]) || readers.has(step.path);
    return seen.has(step.path) && (differs || lacksNotes) ? step.path : [];
  });
}

function findRenamed(program: Program, { original, seen }: Upgrade, earlier: readonly Path[]): Path[] {
  const callsOnlyIn = (one: Program, other: Program) =>
    one.steps.flatMap((step) => (step.kind === 'call' && !stepsByPath(other).has(step.path) ? step : []));
  const gone = callsOnlyIn(original, program).filter(
    (step) => mayUndo(step) && (seen.has(step.path) || earlier.includes(step.path)),
  );
  return callsOnlyIn(program, original).flatMap(({ action, path }) =>
    gone.some((old) => old.action === action) ? path : [],
  );
}

export function noteForReplays(context: Context, upgrade: Upgrade): void {
  const { program, state } = context;
  const { header } = state;
  const reach = { program, seen: upgrade.seen, stop: undefined };
  const { changed = [] } = reviseWith(reach, upgrade.original, undefined) ?? {};
  const reworded = [...new Set([...(header.reworded ?? []), ...findReworded(context, upgrade, changed)])];
  header.reworded = reworded.length > 0 ? reworded : undefined;
  const renamed = [...(header.renamed ?? []), ...findRenamed(program, upgrade, header.renamed ?? [])];
  header.renamed = renamed.length > 0 ? renamed : undefined;
  header.revised = reviseWith(reach, upgrade.original, header.revised);
  // A journal is read for one Program.
  if (header.pass) header.pass.version = state.nextNumber();
}
