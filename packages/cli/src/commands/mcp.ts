import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type Backend, followRun, serveOverStdio } from '@stepwell/ledger-service/mcp';
import { isEmbedded, readLayers, type Settings, Workspace } from '@stepwell/workspace';
import { newAsker } from '../connection/asker.ts';
import { DataFolder } from '../connection/data-folder.ts';
import { withFilesOf } from '../connection/local-ledger.ts';
import { askHolder } from '../connection/open.ts';
import { visit } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';

type Common = Omit<Backend, 'use' | 'follow'>;

/** `env` is the environment as the command got it, for the processes that do its runs' work. */
export async function mcp(settings: Settings, env: NodeJS.ProcessEnv): Promise<number> {
  const common: Common = {
    role: 'admin',
    workspace: new Workspace(settings),
    newAsker: () => newAsker(settings),
    explain: (error) => (error as Error).message,
  };
  if (isEmbedded(settings)) await serveEmbedded(common, env);
  else {
    await visit(settings, async ({ client }) => {
      await client.layers.tools();
      await serveOverStdio(
        { ...common, use: (work) => work(client), follow: (id, signal) => followRun(client, id, signal) },
        () => client.layers.tools(),
      );
    });
  }
  return EXIT.completed;
}

/** It holds the data folder only during a call, so that `serve`, `run` and other clients can come and go beside it. */
async function serveEmbedded(common: Common, env: NodeJS.ProcessEnv): Promise<void> {
  const { workspace } = common;
  const { settings } = workspace;
  const isServed = async (): Promise<boolean> => (await askHolder(new DataFolder(settings.dataDir)))?.kind === 'serve';
  let reading = await readLayers(workspace);
  let mayHaveChanged = true;
  const look: Backend['use'] = async (work) => {
    if (reading.isStale()) reading = await readLayers(workspace);
    return visit(settings, ({ client }) => work(withFilesOf(reading, client)));
  };
  const use: Backend['use'] = (work) =>
    look(work).finally(() => {
      mayHaveChanged = true;
    });

  const follow: Backend['follow'] = async (id, signal) => {
    if (await isServed()) return use((ledger) => followRun(ledger, id, signal));
    // The run has a process of its own, and so outlasts the call and the client.
    const places = ['--workspace', settings.workspace, '--data-dir', settings.dataDir];
    const args = [...process.argv.slice(1, 2), 'resume', ...places, '--', id];
    const child = spawn(process.execPath, args, { env, stdio: 'ignore', detached: true });
    await once(child, 'exit', { signal }).catch((error) => {
      if (!signal.aborted) throw error;
    });
  };

  await serveOverStdio({ ...common, use, follow }, async () => {
    // Opening the database is too costly to do each second.
    if (!mayHaveChanged && !reading.isStale() && !(await isServed())) return undefined;
    mayHaveChanged = false;
    return look((ledger) => ledger.layers.tools());
  });
}
