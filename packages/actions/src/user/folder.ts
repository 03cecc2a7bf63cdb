import fs from 'node:fs';
import path from 'node:path';
import { init, parse } from 'es-module-lexer';

/** In order of preference, where one name has several. */
const EXTENSIONS = ['.mjs', '.js', '.ts', '.mts'];

export interface ActionFile {
  readonly path: string;
  /** Changes whenever the file does. */
  readonly stamp: string;
}

/** The modules in an `actions` folder, by name. An action's name only ever selects from these, and is never a path. */
export function listActionFiles(folder: string): Map<string, ActionFile> {
  const files = new Map<string, ActionFile>();
  const names = fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(folder) : [];
  for (const extension of EXTENSIONS) {
    for (const name of names) {
      const module = path.basename(name, extension);
      if (module === name || module.includes('.') || files.has(module)) continue;
      const stats = fs.statSync(path.join(folder, name), { throwIfNoEntry: false });
      if (stats?.isFile())
        files.set(module, { path: path.join(folder, name), stamp: `${stats.mtimeMs}-${stats.size}` });
    }
  }
  return files;
}

/** What a module exports, read without running it. Undefined where only running it would tell. */
export async function readExports(file: ActionFile): Promise<string[] | undefined> {
  await init;
  const source = fs.readFileSync(file.path, 'utf8');
  try {
    const names = parse(source)[1].map(({ n }) => n);
    // The lexer cannot follow `export *` or CommonJS, and misses later names in `export const a = 1, b = 2`.
    return names.length === 0 || /\bexport\s*(\*|const|let|var)/.test(source) ? undefined : names;
  } catch {
    // Loading the module reports its syntax error, with a better message.
    return undefined;
  }
}
