// Decides which of several files has a workflow's name.
import path from 'node:path';
import { fromRoot } from './layers/level.ts';
import type { Settings } from './settings.ts';
import type { Loaded } from './workspace.ts';

/** The file that each workflow is published from, by its path from the workspace's root. */
export type Owners = ReadonlyMap<string, string>;

/**
 * The published file keeps its name, also while it has faults. Where none is published, the file that is called after the
 * workflow has it, or else the one with the shortest path, since a copy usually gets a longer one. The others are at fault.
 */
export function settleNames(settings: Settings, files: readonly Loaded[], owners: Owners): Loaded[] {
  const byPath = new Map(files.map((loaded) => [fromRoot(settings, loaded.file), loaded]));
  const rank = ({ file, name }: Loaded): number => (path.parse(file).name === name ? 0 : 1e6) + file.length;
  const holders = new Map<string, Loaded>();
  for (const [name, file] of owners) {
    const owner = byPath.get(file);
    if (owner && (owner.name === name || !owner.definition)) holders.set(name, owner);
  }
  for (const loaded of files.toSorted((a, b) => rank(a) - rank(b)))
    if (!holders.has(loaded.name)) holders.set(loaded.name, loaded);
  return files.map((loaded) => {
    const { file, name, definition } = loaded;
    const holder = holders.get(name);
    if (!definition || holder === loaded) return loaded;
    const report = `${file}:1:1: ${holder?.file} already has the name "${name}". Give this file another "name", or remove one of the two`;
    return { file, name, report, isNameTaken: true };
  });
}
