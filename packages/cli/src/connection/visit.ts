import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '@stepwell/engine';
import { Client, type Transport } from '@stepwell/sdk/client';
import { isEmbedded, type Settings } from '@stepwell/workspace';
import { unknownRun } from '../errors.ts';
import { say } from '../output/terminal.ts';
import { DataFolder } from './data-folder.ts';
import { askHolder, type Opened, openFleet, tryHold, userOf } from './open.ts';
import { remote } from './remote.ts';
import { HolderGone, overSocket } from './socket.ts';

export const RETRY_MS = 50;

export const logPlainly: Log = (_level, message) => say(message);

/** The connection of a command that only reads, or records a decision. */
export interface Visit {
  readonly client: Client;
  /** Whether this process has the embedded database to itself, so that no run can move. */
  readonly isAlone: boolean;
  /** Lets go of an embedded database until another process has taken it. */
  standAside(): Promise<void>;
}

/** Gives `use` a client, and closes it afterwards. Embedded, it never waits for another command. */
export async function visit<T>(settings: Settings, use: (visit: Visit) => Promise<T>): Promise<T> {
  if (settings.url)
    return use({
      client: new Client(remote(settings.url, settings.token)),
      isAlone: false,
      standAside: async () => {},
    });
  const folder = new DataFolder(settings.dataDir);
  let opened: Opened | undefined;
  if (settings.databaseUrl) opened = await openFleet(settings, settings.databaseUrl, logPlainly);

  // A call whose holder goes away is made again under the same idempotency key, on the next holder or here.
  const transport: Transport = async (request) => {
    for (;;) {
      opened ??= await tryHold(folder, settings, { kind: 'visit' }, logPlainly);
      try {
        return await (opened?.transport ?? overSocket(folder.holderDir, userOf(settings)))(request);
      } catch (error) {
        if (!(error instanceof HolderGone)) throw error;
        await sleep(RETRY_MS);
      }
    }
  };
  const isAlone = (): boolean => opened?.engine.database.isEmbedded ?? false;

  try {
    return await use({
      client: new Client(transport),
      get isAlone() {
        return isAlone();
      },
      async standAside() {
        if (!isAlone()) return;
        await opened?.close();
        opened = undefined;
        while (!(await askHolder(folder))) await sleep(RETRY_MS);
      },
    });
  } finally {
    await opened?.close();
  }
}

/** Reading must not create a database where there is none. */
export function hasDatabase(settings: Settings): boolean {
  return !isEmbedded(settings) || new DataFolder(settings.dataDir).exists;
}

/** A visit that is about one run. */
export async function visitRun<T>(settings: Settings, id: string, use: (visit: Visit) => Promise<T>): Promise<T> {
  return hasDatabase(settings) ? visit(settings, use) : unknownRun(id);
}
