import { z } from 'zod';
import { type Action, builtIn } from '../action.ts';
import { flag, line, means, optional, text } from '../schemas.ts';
import { file } from './files.ts';

/** A `..` could come from a value that the path was made with, and lead out of the folder that its author wrote. */
export const path = text
  .pipe(z.string().regex(/^[^\0]+$/))
  .refine((given) => !given.split(/[/\\]/).includes('..'))
  .describe('a path without ".." in it');

const PATH = means('From the workspace, unless it is absolute or starts with `~`', path);
const CHARSET = means("Default: the one that the file's type or markup names, or else UTF-8", optional(line));

/** Their code is loaded on first use: validating a file needs only the schemas. */
export function fileActions(workspace: string): Record<string, Action> {
  const disk = () => import('./disk.ts');
  const read = builtIn(
    "Stores a file from the worker's disk, and gives it",
    {
      path: PATH,
      name: means('Default: the last part of `path`', optional(line)),
      type: means('Its media type. Default: the one that its name suggests', optional(line)),
    },
    async (args, context) => ({ kind: 'result', value: await (await disk()).readFromDisk(workspace, args, context) }),
  );
  const write = builtIn(
    "Writes a file or text to the worker's disk",
    {
      path: PATH,
      content: means('What to write', z.union([z.string(), file]).describe('a file or text')),
      charset: means('For text. Default: UTF-8', optional(line)),
      overwrite: means('Whether to replace a file that has other content. Default: true', optional(flag)),
    },
    async (args, context) => ({ kind: 'result', value: await (await disk()).writeToDisk(workspace, args, context) }),
  );
  const toText = builtIn(
    "Gives a file's text",
    { file: means('What to read', file), charset: CHARSET },
    async (args, context) => ({ kind: 'result', value: await (await import('./text.ts')).readText(args, context) }),
  );
  return {
    'file.read': { ...read, usesHost: true },
    'file.write': { ...write, usesHost: true, isOutward: true },
    'file.text': toText,
  };
}
