import fs from 'node:fs';
import path from 'node:path';
import { isFolder } from '@stepwell/actions';
import { type Limits, nameLimit } from '@stepwell/expressions';

/** A file or a setting cannot be used. The message says which and why, and is complete as it stands. */
export class WorkspaceError extends Error {
  override readonly name = 'WorkspaceError';
}

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  EACCES: 'you may not read it',
  EISDIR: 'it is a folder',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text; save it as UTF-8',
};

/** A file's text, without a byte-order mark. One that is over the limit is not read. */
export function readText(file: string, limits: Limits, limit: 'fileBytes' | 'variablesBytes' = 'fileBytes'): string {
  try {
    if (fs.statSync(file).size > limits[limit]) throw new Error(`it is over ${nameLimit(limits, limit)}`);
    return new TextDecoder('utf-8', { fatal: true }).decode(fs.readFileSync(file));
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new WorkspaceError(`${file}: ${REASONS[code] ?? message}`);
  }
}

export const SETTINGS_FILE = 'stepwell.yaml';

export function isYaml(name: string): boolean {
  return /\.ya?ml$/i.test(name);
}

export function isTestFile(name: string): boolean {
  return /\.test\.ya?ml$/i.test(name);
}

function isOpenFolder(file: string): boolean {
  try {
    fs.opendirSync(file).closeSync();
    return true;
  } catch {
    return false;
  }
}

/** The paths in a folder, by name, without hidden ones and `node_modules`. One that cannot be opened is empty. */
export function listFolder(folder: string): string[] {
  const names = isOpenFolder(folder) ? fs.readdirSync(folder).sort() : [];
  return names
    .filter((name) => !name.startsWith('.') && name !== 'node_modules')
    .map((name) => path.join(folder, name));
}

/** Only those that can be opened: a volume's `lost+found` is not ours. */
export function listSubfolders(folder: string): string[] {
  return listFolder(folder).filter(isOpenFolder);
}

/** The YAML files in a folder, by name. Hidden files, `node_modules`, settings and tests are passed over. */
export function listYamlFiles(folder: string, { recursive = false } = {}): string[] {
  if (!isFolder(folder)) return [];
  const entries = fs.readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  return entries.flatMap((entry) => {
    if (entry.name.startsWith('.') || entry.name === 'node_modules' || entry.name === SETTINGS_FILE) return [];
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) return recursive ? listYamlFiles(file, { recursive }) : [];
    return isYaml(entry.name) && !isTestFile(entry.name) ? [file] : [];
  });
}

/** The test files in a folder and below it, by name. Links to folders are not followed. */
export function listTestFiles(folder: string): string[] {
  return listFolder(folder).flatMap((file) => {
    if (fs.lstatSync(file, { throwIfNoEntry: false })?.isDirectory()) return listTestFiles(file);
    return isTestFile(file) ? [file] : [];
  });
}
