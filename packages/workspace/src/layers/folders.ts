import fs from 'node:fs';
import path from 'node:path';
import { isFolder } from '@stepwell/actions';
import type { Folder } from '@stepwell/language';
import { listFolder } from '../files.ts';
import { inAnyCase, readJsonFile } from '../json-file.ts';
import type { Workspace } from '../workspace.ts';
import { LAYER_SCHEMAS } from './schemas.ts';

export function listViewFiles(level: string): string[] {
  return listFolder(path.join(level, 'views')).filter((file) => /(?<!\.schema)\.json$/i.test(file));
}

/** Links to folders are not followed, because they can form a ring. */
export function countScripts(folder: string): number {
  const count = (file: string): number =>
    fs.lstatSync(file, { throwIfNoEntry: false })?.isDirectory()
      ? countScripts(file)
      : Number(/\.(m?js|lua|janet)$/i.test(file));
  return listFolder(folder).reduce((sum, file) => sum + count(file), 0);
}

/** A `workflow.json` that cannot be read leaves its workflow enabled. */
export function readFolder({ settings }: Workspace, level: string): { folder: Folder; faults?: string } {
  const has = (name: string): boolean => fs.existsSync(path.join(level, name));
  const file = path.relative('.', path.join(level, 'workflow.json'));
  const read = has('workflow.json') ? readJsonFile(file, inAnyCase(LAYER_SCHEMAS.folder), settings.limits) : undefined;
  const folder = {
    name: path.basename(level),
    enabled: read?.value?.enabled ?? true,
    summary: read?.value?.summary ?? undefined,
    hasEvents: has('events.json'),
    hasWorkers: has('queues.json'),
    hasTools: has('tools.json'),
    hasViews: listViewFiles(level).length > 0,
    scriptCount: countScripts(path.join(level, 'scripts')),
  };
  return { folder, faults: read?.report || undefined };
}

/** As they are on this machine's disk. Undefined where it has no `workflows` folder. */
export function readFolders(workspace: Workspace): Folder[] | undefined {
  if (!isFolder(workspace.workflowsFolder)) return undefined;
  return workspace.subfolders().map((level) => readFolder(workspace, level).folder);
}
