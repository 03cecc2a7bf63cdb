import fs from 'node:fs';
import path from 'node:path';
import { init } from 'es-module-lexer';
import { isFile, isFolder } from '../paths.ts';
import { loadResolve, packageOf } from './code/resolve.ts';
import { readCode, readSyntax, type Syntax } from './code/syntax.ts';

/** In order of preference, where one name has several. */
const EXTENSIONS = ['.mjs', '.js', '.ts', '.mts'];

/** The real paths of the modules in an `actions` folder, by name. An action's name only ever selects from these, and is never a path. */
export function listActionFiles(folder: string): Map<string, string> {
  const files = new Map<string, string>();
  const names = isFolder(folder) ? fs.readdirSync(folder) : [];
  for (const extension of EXTENSIONS) {
    for (const name of names) {
      const [module, file] = [path.basename(name, extension), path.join(folder, name)];
      if (module === name || module.includes('.') || files.has(module)) continue;
      if (isFile(file)) files.set(module, fs.realpathSync(file));
    }
  }
  return files;
}

export interface Exported {
  /** Those that it surely exports. */
  readonly names: readonly string[];
  /** True also where only running the module would tell. */
  has(name: string): boolean;
}

/** What a module exports, read without running it. */
export async function readExports(file: string): Promise<Exported> {
  await init;
  const owners = new Set([file]);
  const syntaxes: Syntax[] = [];
  let isOpen = false;
  for (const owner of owners) {
    const syntax = readSyntax(readCode(owner));
    syntaxes.push(syntax);
    for (const specifier of syntax.reexported) {
      const found = (await loadResolve())(specifier, owner, false);
      if (found && !packageOf(found)) owners.add(found);
      else isOpen = true;
    }
  }
  const names = syntaxes.flatMap(({ exported }) => exported);
  return { names, has: (name) => isOpen || names.includes(name) || syntaxes.some((one) => one.mayExport(name)) };
}
