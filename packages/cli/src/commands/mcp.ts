import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type Backend, followRun, serveOverStdio } from '@stepwell/ledger-service/mcp';
import type { Client } from '@stepwell/sdk/client';
import { isEmbedded, type Settings, stampOf, Workspace } from '@stepwell/workspace';
import { DataFolder } from '../connection/data-folder.ts';
import { askHolder } from '../connection/open.ts';
import { visit } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';

type Common = Omit<Backend, 'use' | 'follow'>;

const readTools = (client: Client): Promise<string> => client.json('tools.list', {});

/** `env` is the environment as the command got it, for the processes that do its runs' work. */
export async function mcp(settings: Settings, env: NodeJS.ProcessEnv): Promise<number> {
  const common: Common = {
    role: 'admin',
    workspace: new Workspace(settings),
    explain: (error) => (error as Error).message,
  };
  if (isEmbedded(settings)) await serveEmbedded(common, env);
  else {
    await visit(settings, async ({ client }) => {
      await readTools(client);
      await serveOverStdio(
        { ...common, use: (work) => work(client), follow: (id, signal) => followRun(client, id, signal) },
        () => readTools(client),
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
  // Stands for the workspace's files as they were when the tools were last read. Any call may have switched the folder.
  let seen: string | undefined;
  const use: Backend['use'] = (work) =>
    visit(settings, ({ client }) => work(client)).finally(() => {
      seen = undefined;
    });

  const follow: Backend['follow'] = async (id, signal) => {
    if (await isServed()) return use((client) => followRun(client, id, signal));
    // The run has a process of its own, and so outlasts the call and the client.
    const places = ['--workspace', settings.workspace, '--data-dir', settings.dataDir];
    const args = [...process.argv.slice(1, 2), 'resume', ...places, '--', id];
    const child = spawn(process.execPath, args, { env, stdio: 'ignore', detached: true });
    await once(child, 'exit', { signal }).catch((error) => {
      if (!signal.aborted) throw error;
    });
  };

  await serveOverStdio({ ...common, use, follow }, async () => {
    const stamp = stampOf(workspace);
    // Opening the database is too costly to do each second.
    if (stamp === seen && !(await isServed())) return undefined;
    seen = stamp;
    return visit(settings, ({ client }) => readTools(client));
  });
}
