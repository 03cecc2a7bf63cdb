import { fileURLToPath } from 'node:url';
import { inProcess, localCaller } from '@stepwell/app';
import { Engine, forgetFormerHolder, type Log, queuesOf, withoutRepeats } from '@stepwell/engine';
import type { Transport } from '@stepwell/sdk/client';
import { openPostgres } from '@stepwell/store';
import { type Settings, Workspace } from '@stepwell/workspace';
import { EXIT, exit, tellNext } from '../exit.ts';
import { again, commandFor } from '../output/command-line.ts';
import type { DataFolder } from './data-folder.ts';
import { askSocket, HolderGone, serveSocket, type User } from './socket.ts';

/** An open database, with this process's engine on it. */
export interface Opened {
  readonly engine: Engine;
  readonly transport: Transport;
  close(): Promise<void>;
}

/** Why a process holds a data folder: to execute one run, to serve, or only to read and decide. */
export type Purpose = { readonly kind: 'run'; readonly runId: string } | { readonly kind: 'serve' | 'visit' };
export type Holder = Purpose & { readonly pid: number };

const engineOptions = ({ limits, publicUrl, traceUrl }: Settings) => ({ limits, publicUrl, traceUrl });

export const userOf = ({ token }: Settings): User => ({
  name: process.env.USER || process.env.USERNAME || 'user',
  token,
});

/** Kept between openings of the database, so that files are compiled again only when they change. */
const workspaces = new WeakMap<Settings, Workspace>();

function localTransport(engine: Engine, settings: Settings, { name, token }: User): ReturnType<typeof inProcess> {
  const workspace = workspaces.get(settings) ?? new Workspace(settings);
  workspaces.set(settings, workspace);
  return async (request) => inProcess({ engine, workspace }, await localCaller(engine.db, name, token))(request);
}

export async function openFleet(settings: Settings, databaseUrl: string, log: Log): Promise<Opened> {
  const database = await openPostgres(
    databaseUrl,
    queuesOf({ host: '', labels: settings.labels }, settings.build).length,
  );
  const engine = new Engine({ ...engineOptions(settings), database, redisUrl: settings.redisUrl, log });
  return { engine, transport: localTransport(engine, settings, userOf(settings)), close: () => engine.close() };
}

/** Opens the embedded database, and answers other commands from it. Undefined where another process holds it. */
export async function tryHold(
  folder: DataFolder,
  settings: Settings,
  purpose: Purpose,
  log: Log,
): Promise<Opened | undefined> {
  const unlock = folder.tryLock();
  if (!unlock) return undefined;
  const { openEmbedded } = await import('@stepwell/store/embedded');
  const template = fileURLToPath(new URL('database-template.tar.gz', import.meta.url));
  let restart = again();
  const onCrash = ({ message }: Error): never => {
    log('error', message);
    return exit(tellNext({ code: EXIT.failed, next: [`Once it can be used: ${restart ?? commandFor('runs')}`] }));
  };
  // A visit's own error says it. A service would only answer that the database is away.
  const logOnce = withoutRepeats(log);
  const onDiskFull = purpose.kind === 'visit' ? undefined : (message: string) => logOnce('error', message);
  const database = await openEmbedded({ dataDir: folder.dir, template, onCrash, onDiskFull });
  const engine = new Engine({ ...engineOptions(settings), database, log });
  await forgetFormerHolder(engine);
  // From here on the run may be stored, and the same command would start a second one.
  if (purpose.kind === 'run') restart = commandFor('resume', purpose.runId);

  const holder: Holder = { ...purpose, pid: process.pid };
  const stopServing = await serveSocket(folder.holderDir, holder, (user) => localTransport(engine, settings, user));
  const close = async (): Promise<void> => {
    await stopServing();
    await engine.close();
    unlock();
  };
  return { engine, transport: localTransport(engine, settings, userOf(settings)), close };
}

/** Undefined where nobody answers. */
export async function askHolder(folder: DataFolder): Promise<Holder | undefined> {
  try {
    return (await askSocket(folder.holderDir)) as Holder;
  } catch (error) {
    if (error instanceof HolderGone) return undefined;
    throw error;
  }
}
