import fs from 'node:fs/promises';
import path from 'node:path';
import { isWithin, permanentError } from '@stepwell/actions';
import type { Settings } from '@stepwell/workspace';

/** Where a path leads, whether or not there is a file yet. */
async function follow(file: string): Promise<string> {
  try {
    return await fs.realpath(file);
  } catch (error) {
    if (!['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    const folder = await follow(path.dirname(file));
    // Writing through a link that dangles would make its target.
    const target = await fs.readlink(file).catch(() => undefined);
    return target === undefined ? path.join(folder, path.basename(file)) : follow(path.resolve(folder, target));
  }
}

/** The real path of a file that a script names. Throws unless it is in the workspace, and not in a data folder. */
export async function confine({ workspace, dataDir }: Settings, given: string): Promise<string> {
  const [root, file, ...data] = await Promise.all([
    follow(workspace),
    follow(path.resolve(workspace, given)),
    follow(dataDir),
    follow(path.join(workspace, '.stepwell')),
  ]);
  if (!isWithin(root, file)) throw permanentError('forbidden', `${given} is outside the workspace`);
  if (data.some((folder) => isWithin(root, folder) && isWithin(folder, file)))
    throw permanentError('forbidden', `${given} is in the data folder`);
  return file;
}
