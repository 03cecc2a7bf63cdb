import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** A path as a file gives it: from `base`, or from the home folder where it starts with `~` or `$HOME`. */
export function resolvePath(base: string, given: string): string {
  return path.resolve(
    base,
    given.replace(/^(~|\$HOME)(?=\/|$)/, () => os.homedir()),
  );
}

export function isWithin(folder: string, file: string): boolean {
  return path.relative(folder, file).split(path.sep)[0] !== '..';
}

export function isFolder(folder: string): boolean {
  return fs.existsSync(folder) && fs.statSync(folder).isDirectory();
}

export function isFile(file: string, access = fs.constants.F_OK): boolean {
  try {
    fs.accessSync(file, access);
    return fs.statSync(file).isFile();
  } catch {
    // Whatever the reason, this process cannot use the file.
    return false;
  }
}

/** Looks a program up as a shell in that folder would. */
export function findProgram(name: string, searchPath: string | undefined, cwd: string): string | undefined {
  const folders = name.includes('/') ? [''] : (searchPath ?? '').split(path.delimiter);
  return folders.map((folder) => path.resolve(cwd, folder, name)).find((file) => isFile(file, fs.constants.X_OK));
}

/** By the worker's own PATH, which a step's `env` cannot change. */
export function findOnPath(name: string): string | undefined {
  return findProgram(name, process.env.PATH, '.');
}
