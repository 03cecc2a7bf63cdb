import fs from 'node:fs';
import path from 'node:path';
import { isFolder } from '@stepwell/actions';
import type { Definition } from '@stepwell/engine';
import type { LayerFile, Layers } from '@stepwell/language';
import { listFolder } from '../files.ts';
import type { Owners } from '../names.ts';
import type { Loaded, Workspace } from '../workspace.ts';
import { countScripts, listViewFiles, readFolder } from './folders.ts';
import { fromRoot, readLevel } from './level.ts';

const JSON_FILES = ['events.json', 'queues.json', 'tools.json', 'workflow.json'];

export interface Reading extends Layers<Definition> {
  /** The YAML files among `files`, with their warnings. */
  readonly workflows: readonly Loaded[];
  /** Whether another reading could give something else. */
  isStale(): boolean;
}

function lackOf({ settings, workflowsFolder }: Workspace): Reading['lacks'] {
  if (isFolder(workflowsFolder)) return undefined;
  const signs = ['scripts', 'views', ...JSON_FILES].map((name) => path.join(settings.workspace, name));
  return signs.some((sign) => fs.existsSync(sign)) ? 'workflows' : 'everything';
}

/** Text that changes whenever a file does that `readLayers` reads. */
export function stampOf(workspace: Workspace): string {
  const root = workspace.settings.workspace;
  const levels = workspace.subfolders();
  const files = [
    ...listFolder(path.join(root, 'actions')),
    ...workspace.workflowFiles(),
    ...[root, ...levels].flatMap((level) => [
      ...JSON_FILES.map((name) => path.join(level, name)),
      ...listViewFiles(level),
    ]),
  ];
  const stamps = files.map((file) => {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    return `${file} ${stats?.ctimeMs} ${stats?.size}`;
  });
  return [lackOf(workspace), ...stamps, ...levels.map((level) => countScripts(path.join(level, 'scripts')))].join('\n');
}

/** Reads the root and every folder, active or not. */
export async function readLayers(workspace: Workspace, owners?: Owners): Promise<Reading> {
  const { settings, workflowsFolder } = workspace;
  const stamp = stampOf(workspace);
  const workflows = (await workspace.loadWorkflows(owners)).map((loaded) => workspace.withBuild(loaded));
  const files = workflows.map(({ file, definition, report }): LayerFile<Definition> => {
    const level = path.resolve(file, '..');
    return {
      path: fromRoot(settings, file),
      layer: level === workflowsFolder ? null : path.basename(level),
      kind: 'workflow',
      entries: definition ? [{ workflow: definition.program.name, definition }] : [],
      faults: definition ? undefined : report,
    };
  });

  const names = workflows.flatMap(({ definition }) => definition?.program.name ?? []);
  const around = {
    settings,
    workflows: names.length === workflows.length ? names : undefined,
    scripts: new Set<string>(),
  };
  files.push(...readLevel(around, settings.workspace, null));
  const folders = workspace.subfolders().map((level) => {
    const { folder, faults } = readFolder(workspace, level);
    const file = path.join(level, 'workflow.json');
    if (fs.existsSync(file))
      files.push({ path: fromRoot(settings, file), layer: folder.name, kind: 'folder', entries: [], faults });
    files.push(...readLevel(around, level, folder.name));
    return folder;
  });

  const findScripts = (): string => [...around.scripts].map((script) => fs.existsSync(script)).join();
  const found = findScripts();
  const isStale = (): boolean => stampOf(workspace) !== stamp || findScripts() !== found;
  return { files, folders, workflows, build: settings.build, lacks: lackOf(workspace), isStale };
}
