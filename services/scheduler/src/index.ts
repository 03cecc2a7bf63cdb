import { type Engine, publish, Scheduler } from '@stepwell/engine';
import type { Workspace } from '@stepwell/workspace';

const WATCH_MS = 1000;

/** Keeps timers, repairs what crashes leave, and, while it is the elected one, publishes the workspace's workflows. */
export async function startScheduler(engine: Engine, workspace: Workspace): Promise<{ stop(): Promise<void> }> {
  const scheduler = await Scheduler.start(engine, workspace.settings.hostGraceMs);
  let published: string | undefined;

  const publishEdits = async (): Promise<void> => {
    const stamp = (await scheduler.isElected()) ? workspace.stamp() : undefined;
    if (stamp !== undefined && stamp !== published) {
      const loaded = await workspace.loadWorkflows();
      const broken = loaded.filter(({ definition }) => !definition);
      for (const { file, report } of broken)
        engine.log('warn', `${file} has faults, so this version is left out:\n${report}`);
      await publish(
        engine,
        loaded.flatMap(({ definition }) => definition ?? []),
        broken.map(({ file }) => file),
      );
    }
    published = stamp;
  };

  await publishEdits();
  scheduler.every(WATCH_MS, publishEdits);
  return scheduler;
}
