// Finds the files that a module's imports lead to.
import fs from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const SCRIPT = /\.[cm]?[jt]sx?$/;
const PACKAGE = /^.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;

/** Gives the real path, or undefined for a specifier that leads to no file. */
export type Resolve = (specifier: string, from: string, isRequired: boolean) => string | undefined;

/** As Node does it, and also as TypeScript does: `./rate` and `./rate.js` find `rate.ts`. */
export async function loadResolve(): Promise<Resolve> {
  const { createJiti } = await import('jiti');
  const jiti = createJiti(import.meta.url, { fsCache: false });
  return (specifier, from, isRequired) => {
    if (isBuiltin(specifier)) return undefined;
    const byNode = isRequired && from.endsWith('js') ? resolveRequired(specifier, from) : undefined;
    if (byNode) return byNode;
    const conditions = ['node', isRequired ? 'require' : 'import'];
    const url = jiti.esmResolve(specifier, { parentURL: pathToFileURL(from), conditions, try: true });
    // A query asks Node for an instance of its own.
    const file = url?.startsWith('file:') && !specifier.includes('?') ? fileURLToPath(url) : undefined;
    return file && fs.existsSync(file) ? fs.realpathSync(file) : undefined;
  };
}

/** Node tries `.json` before TypeScript would, and remembers a file that has gone. */
function resolveRequired(specifier: string, from: string): string | undefined {
  try {
    return fs.realpathSync(createRequire(from).resolve(specifier));
  } catch {
    return undefined;
  }
}

/** The folder of the installed package that holds this file, if one does. */
export const packageOf = (file: string): string | undefined => PACKAGE.exec(file)?.[0];

export const isModuleFile = (file: string): boolean => SCRIPT.test(file) || file.endsWith('.json');

/** The files that a computed specifier may name: those below the folder that it begins with, or else the workspace's. */
export function listCandidates(code: string, from: string, workspace: string): string[] {
  const start = /^['"`](\.\.?\/(?:[^'"`$]*\/)?)/.exec(code)?.[1];
  const isWanted = (name: string): boolean => SCRIPT.test(name) || (name.endsWith('.json') && /json/i.test(code));
  const list = (folder: string): string[] =>
    entriesOf(folder).flatMap((entry) => {
      if (entry.name.startsWith('.') || entry.name === 'node_modules') return [];
      const file = path.join(folder, entry.name);
      return entry.isDirectory() ? list(file) : entry.isFile() && isWanted(entry.name) ? file : [];
    });
  return list(start ? path.resolve(from, '..', start) : workspace);
}

/** A folder that cannot be opened holds nothing to import. */
function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
