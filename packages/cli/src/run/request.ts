// The workflow that a command names.
import fs from 'node:fs';
import path from 'node:path';
import type { Definition } from '@stepwell/engine';
import { closest, withSuggestion } from '@stepwell/expressions';
import {
  isEmbedded,
  isFolder,
  isTestFile,
  isYaml,
  type Loaded,
  listYamlFiles,
  type Workspace,
} from '@stepwell/workspace';
import { hasDatabase } from '../connection/visit.ts';
import { UsageError, withNext } from '../errors.ts';
import { again, commandFor } from '../output/command-line.ts';
import { say } from '../output/terminal.ts';

export function namesFile(target: string): boolean {
  return isYaml(target) || target.includes(path.sep) || (fs.existsSync(target) && !isFolder(target));
}

/** Compiles the file, or the workspace's workflow of that name. */
export async function loadDefinition(workspace: Workspace, target: string): Promise<Definition> {
  if (isTestFile(target))
    throw withNext(new UsageError(`${target} holds tests.`), 'To run them', commandFor('test', target));
  const { file, definition, report } = await (namesFile(target) ? findFile : findByName)(workspace, target);
  if (!definition) throw withNext(new UsageError(report), 'To check it again', commandFor('validate', file));
  if (report) say(report);
  return definition;
}

async function findFile(workspace: Workspace, file: string): Promise<Loaded> {
  const [loaded] = (await workspace.load([file])) as [Loaded];
  if (fs.existsSync(file) && !isFolder(file)) return loaded;
  const nearby = new Set([
    ...listYamlFiles(isFolder(file) ? file : path.dirname(file)),
    ...workspace.workflowFiles().map((one) => path.relative('.', one)),
  ]);
  const name = closest(
    path.basename(file),
    Array.from(nearby, (one) => path.basename(one)),
  );
  const meant = [...nearby].find((one) => path.basename(one) === name);
  throw notFound(meant ? `${loaded.report}; did you mean "${meant}"?` : loaded.report, file, meant, nearby.size > 0);
}

/** Several files have a workflow's name, and only the database can say which of them is published. */
export class Contested extends UsageError {}

async function findByName(workspace: Workspace, name: string): Promise<Loaded> {
  const all = await workspace.loadWorkflows();
  const rivals = all.filter((loaded) => loaded.name === name);
  if (rivals.length > 1 && (hasDatabase(workspace.settings) || !isEmbedded(workspace.settings))) {
    const faults = rivals
      .filter(({ definition, isNameTaken }) => !definition && !isNameTaken)
      .map(({ report }) => report);
    const files = rivals.map(({ file }) => file).join(', ');
    throw new Contested(
      [...faults, `These files all have the name "${name}", so give the path of one: ${files}`].join('\n'),
    );
  }
  const found = all.find((loaded) => loaded.name === name && !loaded.isNameTaken);
  if (found) return found;
  const known = [
    ...all.map((loaded) => loaded.name),
    ...listYamlFiles('.').filter((file) => path.parse(file).name === name),
  ];
  const meant = known.find((one) => path.parse(one).name === name) ?? closest(name, known);
  const message = `There is no file "${name}", and no workflow of that name in ${workspace.workflowsFolder}`;
  throw notFound(withSuggestion(message, meant ?? name, known), name, meant, known.length > 0);
}

function notFound(message: string, typed: string, meant: string | undefined, hasOthers: boolean): UsageError {
  const error = new UsageError(message);
  if (meant !== undefined) return withNext(error, 'With that one', again({ replacing: [typed, meant] }));
  return hasOthers ? error : withNext(error, 'To make a first workflow', commandFor('init'));
}
