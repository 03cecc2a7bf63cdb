import { type Engine, Worker } from '@stepwell/engine';
import { readHostId, type Workspace } from '@stepwell/workspace';

/** Runs tasks with the workspace's actions, until it is stopped. */
export async function startWorker(
  engine: Engine,
  { registry, settings }: Workspace,
): Promise<{ stop(): Promise<void> }> {
  const place = { host: readHostId(settings.dataDir), labels: settings.labels };
  const worker = await Worker.start(engine, { registry, concurrency: settings.concurrency, place });
  return { stop: () => worker.stop(settings.shutdownGraceMs) };
}
