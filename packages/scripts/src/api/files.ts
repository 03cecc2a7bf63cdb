import fs from 'node:fs/promises';
import path from 'node:path';
import { permanentError } from '@stepwell/actions';
import { checkLimit, withoutTags } from '@stepwell/expressions';
import type { Settings } from '@stepwell/workspace';
import { z } from 'zod';
import { type Host, type HostCalls, hostCall } from '../host.ts';
import { confine } from '../paths.ts';

const FAULTS: Readonly<Record<string, [code: string, reason: string]>> = {
  ENOENT: ['not_found', 'there is no such file or folder'],
  ENOTDIR: ['not_found', 'a part of the path is not a folder'],
  EEXIST: ['conflict', 'it exists already'],
  EACCES: ['forbidden', 'the worker has no permission'],
  ERR_ENCODING_INVALID_ENCODED_DATA: ['invalid_arguments', 'it is not UTF-8 text'],
};

const filePath = z
  .string()
  .max(4096)
  .regex(/^[^\0]*$/, 'must not hold NUL');
const fromRoot = ({ workspace }: Settings, given: string): string =>
  path.relative(workspace, path.resolve(workspace, given));

/** Does `work` on the real path, and words the file system's errors. */
async function at<T>(given: string, { workspace }: Host, work: (file: string) => Promise<T>): Promise<T> {
  try {
    return await work(await confine(workspace.settings, given));
  } catch (error) {
    const fault = FAULTS[(error as NodeJS.ErrnoException).code ?? ''];
    throw fault ? permanentError(fault[0], `${given}: ${fault[1]}`) : error;
  }
}

async function entryOf(given: string, host: Host): Promise<object | null> {
  const stats = await at(given, host, (file) => fs.stat(file).catch(() => undefined));
  if (!stats) return null;
  const shown = fromRoot(host.workspace.settings, given);
  const kind = stats.isDirectory() ? { kind: 'directory' } : { kind: 'file', length: stats.size };
  return { path: shown, name: path.basename(shown), ...kind, lastModifiedAt: stats.mtime };
}

/** Opening a pipe or a device could wait for ever. */
async function sizeOfFile(given: string, file: string): Promise<number> {
  const stats = await fs.stat(file).catch(() => undefined);
  if (stats && !stats.isFile()) throw permanentError('invalid_arguments', `${given} is not a file`);
  return stats?.size ?? 0;
}

export const FILE_CALLS: HostCalls = {
  'workspace.getEntry': hostCall({ path: filePath }, (args, host) => entryOf(args.path, host)),
  'workspace.list': hostCall({ path: filePath.default('') }, async ({ path: given }, host) => {
    const entries = [];
    for (const name of (await at(given, host, (folder) => fs.readdir(folder))).sort()) {
      // What the script could not open is left out.
      entries.push(await entryOf(path.join(given, name), host).catch(() => null));
    }
    return entries.filter((entry) => entry !== null);
  }),
  'workspace.readFile': hostCall({ path: filePath }, ({ path: given }, host) =>
    at(given, host, async (file) => {
      checkLimit(host.context.limits, 'valueBytes', await sizeOfFile(given, file), given);
      const content = new TextDecoder('utf-8', { fatal: true }).decode(await fs.readFile(file));
      return { path: fromRoot(host.workspace.settings, given), content };
    }),
  ),
  'workspace.writeFile': hostCall(
    {
      path: filePath,
      text: z.string(),
      options: z
        .strictObject({ overwrite: z.boolean().default(true), createDirectories: z.boolean().default(false) })
        .prefault({}),
    },
    ({ path: given, text, options }, host) =>
      at(given, host, async (file) => {
        await sizeOfFile(given, file);
        if (options.createDirectories) await fs.mkdir(path.dirname(file), { recursive: true });
        await fs.writeFile(file, withoutTags(text), { flag: options.overwrite ? 'w' : 'wx' });
      }),
  ),
};
