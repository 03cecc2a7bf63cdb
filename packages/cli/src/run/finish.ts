import { isEmbedded, type Workspace } from '@stepwell/workspace';
import { DataFolder } from '../connection/data-folder.ts';
import { askHolder } from '../connection/open.ts';
import { visit } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';
import { runJson } from '../output/run-json.ts';
import { print, say } from '../output/terminal.ts';
import { commandFor } from '../output/words.ts';
import { type Begin, finishEmbedded } from './embedded.ts';
import { type Follower, tellEnding } from './follower.ts';

/** Sets a run going and follows it. Resolves with the exit code. */
export function finish(workspace: Workspace, follower: Follower, begin: Begin): Promise<number> {
  if (isEmbedded(workspace.settings)) return finishEmbedded(workspace, follower, begin);
  return visit(workspace.settings, async ({ client }) => {
    await begin(client);
    process.on('SIGINT', follower.leave);
    return follower.follow(client).finally(() => process.off('SIGINT', follower.leave));
  });
}

/** Sets a run going and prints its id. */
export function detach({ settings }: Workspace, { id, asJson }: Follower, begin: Begin): Promise<number> {
  return visit(settings, async ({ client }) => {
    await begin(client);
    const stored = await client.run(id);
    await print(`${asJson ? await runJson(client, stored) : id}\n`);
    if (stored.status === 'rejected') return tellEnding(stored);
    if (
      !stored.finishedAt &&
      isEmbedded(settings) &&
      (await askHolder(new DataFolder(settings.dataDir)))?.kind !== 'serve'
    ) {
      say(`The run is stored. It starts with "stepwell serve", or: ${commandFor('resume', id)}`);
    }
    return EXIT.completed;
  });
}
