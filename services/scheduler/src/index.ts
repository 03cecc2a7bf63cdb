import { advanceBulks } from '@stepwell/app';
import {
  Batcher,
  type Engine,
  keepRetention,
  readOwners,
  Scheduler,
  type Service,
  WorkspaceSnapshot,
} from '@stepwell/engine';
import { type Reading, readLayers, type Workspace } from '@stepwell/workspace';

const WATCH_MS = 1000;
const BULKS_MS = 200;
/** The elected scheduler has had time to see the same edit. */
const DIFFERS_FOR_MS = 3 * WATCH_MS;
const DIFFERS =
  "This scheduler's files differ from those that the elected one has published. It fires no triggers while they do, and publishes its own if it is elected.";

interface Read {
  readonly reading: Reading;
  readonly snapshot: WorkspaceSnapshot;
}

/**
 * Keeps timers, fires triggers, repairs what crashes leave, and, while it is the elected one, publishes the workspace's
 * files.
 */
export async function startScheduler(engine: Engine, workspace: Workspace): Promise<Service> {
  const scheduler = await Scheduler.start(engine, workspace.settings.hostGraceMs);
  // A build's files go with the code that its workers started with.
  const followsEdits = workspace.settings.build === undefined || workspace.settings.reloads;
  let read: Read | undefined;
  let published: WorkspaceSnapshot | undefined;
  let warnAt: number | undefined;

  const noteDifference = (isSame: boolean): void => {
    warnAt = isSame ? undefined : (warnAt ?? performance.now() + DIFFERS_FOR_MS);
    if (warnAt === undefined || performance.now() < warnAt) return;
    warnAt = Number.POSITIVE_INFINITY;
    engine.log('warn', DIFFERS);
  };

  /**
   * Says whether the published files are this workspace's. After a crash the elected scheduler may be a dead one,
   * whose triggers are not to be fired if they have been edited since.
   */
  const followEdits = new Batcher<null, boolean>(async () => {
    if (!read || (followsEdits && read.reading.isStale())) read = await readSnapshot(engine, workspace);
    const { snapshot } = read;
    if (!(await scheduler.isElected())) {
      published = undefined;
      const isSame = await snapshot.isPublished();
      noteDifference(isSame);
      return isSame;
    }
    if (published !== snapshot) await snapshot.publish();
    published = snapshot;
    return true;
  });

  await followEdits.add(null);
  scheduler.every(WATCH_MS, () => followEdits.add(null));
  // A process that works for one family leaves ticks, events and bulk actions to the next one that works for all.
  if (engine.family === undefined) {
    scheduler.fireTriggers(() => followEdits.add(null));
    scheduler.every(BULKS_MS, (stopped) => advanceBulks(engine, stopped), 'bulks');
  }
  const retention = keepRetention(engine, 'scheduler', workspace.settings);
  return { whyNotReady: () => scheduler.whyNotReady(), stop: () => retention.stop().then(() => scheduler.stop()) };
}

async function readSnapshot(engine: Engine, workspace: Workspace): Promise<Read> {
  const reading = await readLayers(workspace, await readOwners(engine.db));
  for (const { path, faults } of reading.files) {
    if (faults) engine.log('warn', `${path} has faults, so this version is left out:\n${faults}`);
  }
  return { reading, snapshot: new WorkspaceSnapshot(engine, reading) };
}
