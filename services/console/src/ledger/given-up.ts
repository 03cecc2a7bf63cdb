import type { ItemView, RunView, Totals } from '@stepwell/contract';
import { useApi } from '../api.ts';

/** With more dead items than this, some are taken not to be given up, and a replay's plan has the last word. */
const MAX_READ = 200;

/** An ended run's dead items that nobody has given up. Undefined where they are not known. */
export function useNotGivenUp({ run, totals }: { run: RunView; totals: Totals }): Leaves | undefined {
  const isAsked = run.finishedAt !== null && totals.dead > 0 && totals.dead <= MAX_READ;
  const page = useApi('runs.items', isAsked ? { run: run.id, state: 'dead', limit: MAX_READ } : null, false).data;
  if (!page || page.next !== null) return undefined;
  const givenUp = page.data.filter(({ isGivenUp }) => isGivenUp);
  const all = page.data.filter(({ cause, isGivenUp }) => cause !== null && !isGivenUp);
  const isInside = (item: ItemView, outer: ItemView): boolean =>
    item.fanOut.startsWith(`${outer.fanOut}/`) && item.name.startsWith(`${outer.name}/`);
  return { all, replayed: all.filter((item) => !givenUp.some((outer) => isInside(item, outer))) };
}

interface Leaves {
  /** Those with a cause of their own. */
  readonly all: readonly ItemView[];
  /** Those that a plain replay takes: it leaves what is inside an item that was given up. */
  readonly replayed: readonly ItemView[];
}
