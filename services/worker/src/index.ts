import { type Engine, keepRetention, type Service, Worker } from '@stepwell/engine';
import { readHostId, type Workspace } from '@stepwell/workspace';

/** Runs tasks with the workspace's actions, until it is stopped. */
export async function startWorker(engine: Engine, workspace: Workspace): Promise<Service> {
  const { registry, settings } = workspace;
  let runner: Promise<typeof registry.runScript> | undefined;
  registry.runScript = async (request, context) => {
    runner ??= import('@stepwell/scripts').then(({ scriptRunner }) => scriptRunner(engine, workspace));
    return (await runner)(request, context);
  };
  const place = { host: readHostId(settings.dataDir), labels: settings.labels };
  const worker = await Worker.start(engine, {
    registry,
    concurrency: settings.concurrency,
    place,
    build: settings.build,
    reloads: settings.reloads,
  });
  const retention = keepRetention(engine, 'worker', settings);
  return {
    whyNotReady: () => worker.whyNotReady(),
    stop: () => retention.stop().then(() => worker.stop(settings.shutdownGraceMs)),
  };
}
