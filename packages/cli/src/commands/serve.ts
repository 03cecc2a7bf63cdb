import { setTimeout as sleep } from 'node:timers/promises';
import { type Log, takeOver } from '@stepwell/engine';
import { startScheduler } from '@stepwell/scheduler';
import type { Role } from '@stepwell/store';
import { startWorker } from '@stepwell/worker';
import { type Settings, Workspace } from '@stepwell/workspace';
import { DataFolder } from '../connection/data-folder.ts';
import { askHolder, type Opened, openFleet, tryHold } from '../connection/open.ts';
import { EXIT, exit } from '../exit.ts';
import { hostActions } from '../host-actions.ts';
import { say } from '../output/terminal.ts';

const STAND_BY_MS = 200;
const SERVICES = { scheduler: startScheduler, worker: startWorker };

const log: Log = (level, message) => say(`${new Date().toISOString()} ${level.padEnd(5)} ${message}`);

export async function serve(settings: Settings, role: Role | undefined): Promise<number> {
  const { databaseUrl } = settings;
  const opened = databaseUrl ? await openFleet(settings, databaseUrl, log) : await holdWhenFree(settings);
  const stopAsked = nextStopSignal();
  if (!databaseUrl) await takeOver(opened.engine);

  // Only one process can have an embedded database open, so that one fills every role.
  const roles: Role[] = databaseUrl && role ? [role] : ['scheduler', 'worker'];
  const workspace = new Workspace(settings);
  hostActions(workspace);
  const services = [];
  for (const name of roles) services.push(await SERVICES[name](opened.engine, workspace));
  const where = databaseUrl
    ? `Postgres${settings.redisUrl ? ' and Redis' : ''}`
    : `the embedded database in ${settings.dataDir}`;
  log('info', `Ready as ${roles.join(' and ')}, on ${where}.`);

  await stopAsked;
  log('info', 'Stopping once the running steps have finished. A second signal stops at once.');
  void nextStopSignal().then(() => exit(EXIT.interrupted));
  for (const service of services.reverse()) await service.stop();
  await opened.close();
  return EXIT.completed;
}

function nextStopSignal(): Promise<unknown> {
  return new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
}

async function holdWhenFree(settings: Settings): Promise<Opened> {
  const folder = new DataFolder(settings.dataDir);
  for (let told: number | undefined; ; await sleep(STAND_BY_MS)) {
    const opened = await tryHold(folder, settings, { kind: 'serve' }, log);
    if (opened) return opened;
    const holder = await askHolder(folder);
    if (!holder || holder.kind === 'visit' || holder.pid === told) continue;
    told = holder.pid;
    log(
      'info',
      `"stepwell ${holder.kind}" (process ${holder.pid}) has this data folder; standing by to take over from it.`,
    );
  }
}
