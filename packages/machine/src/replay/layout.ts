// What a run holds once a replay has reopened it. The replay and the check of its size both go by this.
import type { Program } from '@stepwell/language';
import { HIDDEN } from '../state/branch.ts';
import type { State } from '../state/state.ts';
import type { Chosen } from './parking.ts';
import { listPast, pastOf } from './past.ts';
import type { Prepared } from './prepare.ts';
import { stepsFrom } from './region.ts';
import type { Restart } from './replay.ts';
import { isSealedOff } from './sealed.ts';

export interface Layout {
  /** Whether the item goes on where it stopped. A pass comes to the others on its way. */
  isInPlace(item: Chosen): boolean;
  /** Whether one of the run's own variables stays. */
  isKept(name: string): boolean;
  /** The children that stay on record, although the pass has yet to come to them. */
  readonly childrenAhead: readonly number[];
}

export function layoutOf(
  run: { readonly program: Program; readonly state: State },
  { isSealed }: Pick<Prepared, 'isSealed'>,
  restart: Pick<Restart, 'from'> | undefined,
): Layout {
  if (!restart)
    return { isInPlace: () => true, isKept: (name) => !name.startsWith(HIDDEN.reopened('')), childrenAhead: [] };
  const { from } = restart;
  const region = new Set(stepsFrom(run.program, from).map(({ path }) => path));
  const isAhead = (id: number): boolean => region.has(String(pastOf(run, id)?.get('path')));
  // A fork's failed items are in the ledger. Nothing else would tell of a child's, if the pass stopped before it.
  const past = listPast(run).filter((id) => id < 0 || !isAhead(id));
  const kept = new Set([HIDDEN.cutOff, ...past.map((id) => HIDDEN.past(id))]);
  for (const { path } of run.program.steps) if (!region.has(path)) kept.add(HIDDEN.finished(path));
  return {
    isInPlace: ({ path }) => isSealedOff({ from, isSealed }, path),
    // The journal refers to what batches have left.
    isKept: (name) => kept.has(name) || name.startsWith(HIDDEN.untaken('')),
    childrenAhead: past.filter(isAhead),
  };
}
