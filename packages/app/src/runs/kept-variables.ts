import { variablesAt } from '@stepwell/engine';
import type { ValueMap } from '@stepwell/expressions';
import { type Db, listKeptSteps } from '@stepwell/store';

/**
 * A run's variables as they were before a top-level step or, without one, as they were last kept. `reached` counts the
 * earlier times that they were kept, and is -1 where the run has not come so far. `keptAt` is their entry in its history.
 */
export async function readKeptVariables(
  db: Db,
  run: string,
  before?: string,
): Promise<{ reached: number; variables: ValueMap; keptAt: number }> {
  const kept = await listKeptSteps(db, run);
  const reached = before === undefined ? kept.length - 1 : kept.findIndex(({ path }) => path === before);
  const keptAt = kept[reached]?.entry ?? 0;
  return { reached, variables: await variablesAt(db, run, keptAt), keptAt };
}
