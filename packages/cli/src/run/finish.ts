import { isEmbedded, type Workspace } from '@stepwell/workspace';
import { DataFolder } from '../connection/data-folder.ts';
import { askHolder } from '../connection/open.ts';
import { visit } from '../connection/visit.ts';
import { type Ending, EXIT } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { print, say } from '../output/terminal.ts';
import { finishEmbedded } from './embedded.ts';
import { tellEnding } from './ending.ts';
import { type Begin, Follower } from './follower.ts';

export interface FollowOptions {
  readonly detach?: boolean;
  readonly json?: boolean;
}

/** Sets a run going, and follows it to its end or, with `detach`, prints its id. */
export function finish(workspace: Workspace, id: string, options: FollowOptions, begin: Begin): Promise<Ending> {
  const { settings } = workspace;
  const follower = new Follower(id, options.json ? 'run' : 'output', begin);
  if (options.detach) return detach(workspace, follower);
  if (isEmbedded(settings)) return finishEmbedded(workspace, follower);
  return visit(settings, ({ client }) => follower.watch(client));
}

function detach({ settings }: Workspace, follower: Follower): Promise<Ending> {
  return visit(settings, async ({ client }) => {
    await follower.begin(client, { isQuiet: true });
    const { id, prints } = follower;
    const stored = await client.call('runs.summary', { run: id });
    await print(`${prints === 'run' ? await client.json('runs.get', { run: id }) : id}\n`);
    if (stored.status === 'rejected') return tellEnding(client, stored);
    const isServed = !isEmbedded(settings) || (await askHolder(new DataFolder(settings.dataDir)))?.kind === 'serve';
    if (!stored.finishedAt && !isServed)
      say(`The run is stored. It starts with "stepwell serve", or: ${commandFor('resume', id)}`);
    return { code: EXIT.completed, next: [] };
  });
}
