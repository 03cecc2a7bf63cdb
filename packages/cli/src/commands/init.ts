import path from 'node:path';
import {
  addFiles,
  EDITOR_FOLDER,
  firstFiles,
  makeFolder,
  type Settings,
  Workspace,
  wireEditor,
} from '@stepwell/workspace';
import { UsageError } from '../errors.ts';
import { EXIT } from '../exit.ts';
import { PROGRAM } from '../output/command-line.ts';
import { print } from '../output/terminal.ts';
import { KINDS } from './schema.ts';

const FIRST_COMMANDS = ['run hello --input name=Ada', 'test', 'script scripts/hello.js', 'serve'];

export async function init(
  settings: Settings,
  name: string | undefined,
  { template, editor }: { template?: string; editor?: boolean },
): Promise<number> {
  if (name === undefined && template !== undefined) {
    throw new UsageError('A template makes a workflow folder, which needs a name: stepwell init NAME --template …');
  }
  if (name !== undefined && editor)
    throw new UsageError('Editor help is for the whole workspace, and takes no name: stepwell init --editor');

  const workspace = new Workspace(settings);
  const elsewhere = path.relative('.', settings.workspace);
  const shown = (file: string): string => path.join(elsewhere, file);
  const lines: string[] = [];
  const tell = ({ files, kept = [] }: { files: readonly string[]; kept?: readonly string[] }): void => {
    lines.push(
      ...files.map((file) => `Made ${shown(file)}`),
      ...kept.map((file) => `Kept ${shown(file)}, which was there`),
    );
  };

  const folder = name === undefined ? undefined : makeFolder(workspace, name, template);
  if (folder) tell(folder);
  else {
    if (!editor) tell(addFiles(settings.workspace, firstFiles()));
    const wired = await wireEditor(workspace, KINDS);
    tell(wired);
    lines.push(
      `Wrote the schemas, and the types of g, to ${shown(EDITOR_FOLDER)}`,
      ...wired.unwired.map(({ file, model }) => `To use them, add the keys of ${shown(model)} to ${shown(file)}`),
    );
  }
  const next = folder?.next ?? (editor ? [] : FIRST_COMMANDS);
  if (next.length > 0)
    lines.push('', elsewhere ? `Next, in ${elsewhere}:` : 'Next:', ...next.map((command) => `  ${PROGRAM} ${command}`));
  await print(`${lines.join('\n')}\n`);
  return EXIT.completed;
}
