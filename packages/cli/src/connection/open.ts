import { fileURLToPath } from 'node:url';
import { Client, Data, Operations } from '@stepwell/app';
import { Engine, forgetFormerHolder, type Log, queuesOf, withoutRepeats } from '@stepwell/engine';
import { openPostgres } from '@stepwell/store';
import { type Settings, Workspace } from '@stepwell/workspace';
import { EXIT, exit, tellNext } from '../exit.ts';
import { again, commandFor } from '../output/command-line.ts';
import { callOn } from './client.ts';
import type { DataFolder } from './data-folder.ts';
import { callSocket, HolderGone, serveSocket, WHO_HOLDS } from './socket.ts';

/** An open database, with this process's engine on it. */
export interface Opened {
  readonly engine: Engine;
  readonly client: Client & { readonly operations: Operations; readonly data: Data };
  close(): Promise<void>;
}

/** Why a process holds a data folder: to execute one run, to serve, or only to read and decide. */
export type Purpose = { readonly kind: 'run'; readonly runId: string } | { readonly kind: 'serve' | 'visit' };
export type Holder = Purpose & { readonly pid: number };

const engineOptions = ({ limits, publicUrl, traceUrl }: Settings) => ({ limits, publicUrl, traceUrl });

function clientOf(engine: Engine, settings: Settings): Opened['client'] {
  return Object.assign(new Client(engine), {
    operations: new Operations(new Workspace(settings), engine),
    data: new Data(engine, settings.dataDir),
  });
}

export async function openFleet(settings: Settings, databaseUrl: string, log: Log): Promise<Opened> {
  const database = await openPostgres(databaseUrl, queuesOf({ host: '', labels: settings.labels }).length);
  const engine = new Engine({ ...engineOptions(settings), database, redisUrl: settings.redisUrl, log });
  return { engine, client: clientOf(engine, settings), close: () => engine.close() };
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

  const client = clientOf(engine, settings);
  const holder: Holder = { ...purpose, pid: process.pid };
  const stopServing = await serveSocket(folder.holderDir, async (method, args) =>
    method === WHO_HOLDS ? holder : callOn(client)(method, args),
  );
  const close = async (): Promise<void> => {
    stopServing();
    await engine.close();
    unlock();
  };
  return { engine, client, close };
}

/** Undefined where nobody answers. */
export async function askHolder(folder: DataFolder): Promise<Holder | undefined> {
  try {
    return (await callSocket(folder.holderDir)(WHO_HOLDS, [])) as Holder;
  } catch (error) {
    if (error instanceof HolderGone) return undefined;
    throw error;
  }
}
