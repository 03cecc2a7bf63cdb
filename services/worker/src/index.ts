import { type Engine, Worker } from '@stepwell/engine';
import type { Workspace } from '@stepwell/workspace';

/** Runs tasks with the workspace's actions, until it is stopped. */
export async function startWorker(
  engine: Engine,
  { registry, settings }: Workspace,
): Promise<{ stop(): Promise<void> }> {
  const worker = await Worker.start(engine, { registry, concurrency: settings.concurrency });
  return { stop: () => worker.stop(settings.shutdownGraceMs) };
}
