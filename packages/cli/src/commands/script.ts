import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { readText, type Settings, scriptWorkflow, Workspace } from '@stepwell/workspace';
import { UsageError } from '../errors.ts';
import type { Ending } from '../exit.ts';
import { storeFiles } from '../run/file-inputs.ts';
import { type FollowOptions, finish } from '../run/finish.ts';
import { type InputOptions, readInputs } from '../run/inputs.ts';

/** The script's path from the workspace's root. It is given from the current folder, or from that root. */
function locate({ workspace, url, limits }: Settings, given: string): string {
  const file = fs.existsSync(given) ? path.resolve(given) : path.resolve(workspace, given);
  // A service that is reached by its URL has its own files.
  if (url === undefined) readText(file, limits);
  const real = (folder: string): string => (fs.existsSync(folder) ? fs.realpathSync(folder) : folder);
  const relative = [
    path.relative(workspace, file),
    path.relative(real(workspace), path.join(real(path.dirname(file)), path.basename(file))),
  ].find((one) => !one.startsWith(`..${path.sep}`));
  if (relative !== undefined) return relative;
  throw new UsageError(
    `${given} is outside the workspace ${workspace}. Move it there, or name another with --workspace.`,
  );
}

export async function script(settings: Settings, file: string, options: InputOptions & FollowOptions): Promise<Ending> {
  const definition = scriptWorkflow(locate(settings, file));
  const given = readInputs(definition.program, options, settings.limits);
  const id = randomUUID();
  return finish(new Workspace(settings), id, options, async (client) => {
    await client.json('scripts.start', { id, path: definition.file, inputs: await storeFiles(given, client) });
    return { headline: `Run ${id} of ${definition.program.name}` };
  });
}
