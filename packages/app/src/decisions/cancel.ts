import { type Engine, recoverTasks } from '@stepwell/engine';
import type { Db, RunSummary } from '@stepwell/store';
import type { Asker } from '../access/callers.ts';
import { decide } from './decide.ts';

/**
 * Once this resolves, no further attempt starts in the run or its children, but for those of `finally` steps. `alongside`
 * is done in the same transaction.
 */
export async function cancelRun(
  engine: Engine,
  run: RunSummary,
  asker: Asker,
  reason: string | undefined,
  alongside?: (db: Db) => Promise<void>,
): Promise<void> {
  if (run.finished_at) return;
  await decide(engine, run, asker, 'cancel', { reason: reason || undefined }, async ({ db, active }) => {
    await alongside?.(db);
    active?.cancel();
  });
  if (engine.database.isEmbedded) await recoverTasks(engine, run.root);
}
