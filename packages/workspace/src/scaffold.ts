// Writing files into a workspace.

import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { isFolder } from '@stepwell/actions';
import { WorkspaceError } from './files.ts';

export type Files = readonly (readonly [path: string, text: string])[];

/** The path and text of each file in a folder that the build puts beside the bundle. */
export function readShipped(folder: string): Files {
  const root = fileURLToPath(new URL(folder, import.meta.url));
  const paths = fs.readdirSync(root, { recursive: true, encoding: 'utf8' }).sort();
  return paths
    .filter((file) => !isFolder(path.join(root, file)))
    .map((file) => [file, fs.readFileSync(path.join(root, file), 'utf8')]);
}

/** Says whether it wrote: a file that exists is left as it is. */
function writeNew(file: string, text: string): boolean {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  if (fs.lstatSync(file, { throwIfNoEntry: false })) return false;
  fs.writeFileSync(file, text, { flag: 'wx' });
  return true;
}

export function writingIn<T>(folder: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    const { code, syscall, path: at = folder } = error as NodeJS.ErrnoException;
    if (!syscall) throw error;
    const isInTheWay = code === 'EEXIST' || code === 'ENOTDIR';
    throw new WorkspaceError(isInTheWay ? `${at} is in the way.` : `${folder} cannot be written to (${code}).`);
  }
}

/** Writes the files that are not there yet. `kept` are the others. */
export function addFiles(root: string, wanted: Files): { files: string[]; kept: string[] } {
  const [files, kept]: [string[], string[]] = [[], []];
  for (const [file, text] of wanted)
    (writingIn(root, () => writeNew(path.join(root, file), text)) ? files : kept).push(file);
  return { files, kept };
}

/** For files that are Stepwell's own. A link in the place of one is replaced, and not written through. */
export function replaceFiles(root: string, files: Files): void {
  for (const [file] of files) writingIn(root, () => fs.rmSync(path.join(root, file), { force: true }));
  addFiles(root, files);
}
