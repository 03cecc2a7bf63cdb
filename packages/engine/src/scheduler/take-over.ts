import { findRunSummary, removeAllProcesses } from '@stepwell/store';
import type { Engine } from '../engine.ts';
import { recoverTasks } from './reconcile.ts';

/** Whoever held an embedded database before this process is dead, so nothing needs to wait for a heartbeat to expire. */
export async function forgetFormerHolder({ db }: Engine): Promise<void> {
  await removeAllProcesses(db);
}

/**
 * Readies an embedded database for this process's worker. Given a run, the process works for that run's family alone,
 * and leaves every other unfinished run as it is.
 */
export async function takeOver(engine: Engine, runId?: string): Promise<void> {
  engine.family = runId === undefined ? undefined : (await findRunSummary(engine.db, runId))?.root;
  await recoverTasks(engine, engine.family);
}
