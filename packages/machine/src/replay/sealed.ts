// A pass that begins at a fan-out over rows need not take the finished items through their steps again, if they share
// nothing: the ledger has their results. It runs the chosen items from where they stopped, and collects the `result` anew.
// So mending a few of ten million rows costs no memory for the others.

import { fromPlain, toPlain, type ValueMap } from '@stepwell/expressions';
import type { Path, Program, Step, StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { stepsByPath } from '../program.ts';
import { type Branch, type ForkFrame, HIDDEN, type Lock, type Mark, ROOT } from '../state/branch.ts';
import type { Header, Pass } from '../state/header.ts';
import type { State } from '../state/state.ts';
import { digest } from './digest.ts';
import type { Onward } from './onward.ts';
import { listPast, pastOf } from './past.ts';
import { stepsFrom } from './region.ts';

type Fork = StepOf<'fork'>;

const isInside = (path: Path, outer: Path): boolean => path.startsWith(`${outer}/`);

/** Whether the pass leaves this step's finished work as it is, and so has none of it in its journal. */
export function isSealedOff(pass: Pick<Pass, 'from' | 'isSealed'> | undefined, path: Path): boolean {
  return pass?.isSealed === true && (path === pass.from || isInside(path, pass.from));
}

/** The steps that a pass can take the run through again. */
export function stepsOfPass(program: Program, pass: Pick<Pass, 'from' | 'isSealed'>): Step[] {
  return stepsFrom(program, pass.from).filter(({ path }) => !isSealedOff(pass, path));
}

const digestOfResults = (step: Fork): string => digest(JSON.stringify([step.result !== undefined, step.yield]));

export const finishedAt = (state: State, path: Path): ValueMap | undefined =>
  state.variables.get(ROOT, HIDDEN.finished(path)) as ValueMap | undefined;

/** Call it when a fan-out has ended without failing. */
export function keepFinished({ state }: Context, frame: ForkFrame, step: Fork): void {
  const name = HIDDEN.finished(step.path);
  const hasOwnIds = state.variables.get(ROOT, HIDDEN.ids(frame)) !== undefined;
  if (step.parent !== null || !frame.isOverRows || hasOwnIds) state.variables.unset(ROOT, name);
  else {
    const { id, total, limit } = frame;
    const locks = fromPlain(state.peek(ROOT)?.locks ?? []);
    state.variables.set(
      ROOT,
      name,
      new Map(Object.entries({ id, total, limit, locks, results: digestOfResults(step) })),
    );
  }
}

/** Whether all that is mended inside the pass's first step is that step's own dead items, and nothing else there differs. */
export function canSeal(
  run: { readonly program: Program; readonly state: State },
  { from = '', affected, steered }: Onward,
  altered: readonly Path[],
  revised: Header['revised'],
): boolean {
  const { pass, unseen = [] } = run.state.header;
  const step = stepsByPath(run.program).get(from);
  if (step?.kind !== 'fork' || step.shared.length > 0) return false;
  if (finishedAt(run.state, from)?.get('results') !== digestOfResults(step)) return false;
  const differing = [...affected, ...steered, ...altered, ...(revised?.changed ?? [])];
  const mended = [
    ...listPast(run).map((id) => String(pastOf(run, id)?.get('path'))),
    ...unseen.map(({ step }) => step),
  ];
  // An earlier pass that began further up and stopped on its way may not have come to the fan-out.
  const isSettled = !pass || pass.from === from || run.state.header.ending?.status === 'completed';
  return isSettled && !differing.includes(from) && ![...differing, ...mended].some((path) => isInside(path, from));
}

/** Puts the run's own branch back into the fan-out, as it was when all its items had ended. */
export function reopenSealed(context: Context, root: Branch, path: Path, finished: ValueMap): void {
  const [id = 0, total = 0, limit = 1] = ['id', 'total', 'limit'].map((key) => Number(finished.get(key)));
  const counts = { total, listed: total, started: total, running: 0, failed: 0 };
  const isCollecting = context.step(path, 'fork').result !== undefined;
  const frame: ForkFrame = { kind: 'fork', path, id, limit, ...counts, isOverRows: true, isCollecting };
  const locks = toPlain(finished.get('locks') ?? []) as Lock[];
  const mark: Mark = { frames: [frame], cursor: { kind: 'join' }, depth: 1, locks };
  Object.assign(root, { cursor: { kind: 'resume' }, replay: { past: [], mark, resume: mark } });
}
