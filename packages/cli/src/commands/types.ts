import fs from 'node:fs';
import path from 'node:path';
import { DECLARATIONS_MARK, toDeclarations } from '@stepwell/language';
import { isFolder, replaceFiles, type Settings, Workspace } from '@stepwell/workspace';
import { UsageError, withNext } from '../errors.ts';
import { EXIT, type Outcome } from '../exit.ts';
import { again, commandFor } from '../output/command-line.ts';
import { print, say } from '../output/terminal.ts';

const DEFAULT_FILE = 'stepwell-types.d.ts';

async function declarationsOf(workspace: Workspace): Promise<string> {
  const loaded = await workspace.loadWorkflows();
  if (loaded.length === 0) {
    const lack = new UsageError(`There is no workflow in ${path.relative('.', workspace.workflowsFolder)}.`);
    throw withNext(lack, 'To make a first workflow', commandFor('init'));
  }
  // Types without one of the workflows would make right calls of it look wrong.
  const reports = loaded.flatMap(({ definition, report }) => (definition ? [] : report));
  if (reports.length > 0)
    throw withNext(new UsageError(reports.join('\n')), 'Once that is put right', again() ?? commandFor('types'));
  return toDeclarations(loaded.flatMap(({ definition }) => definition?.program ?? []));
}

/** Git may have given the file the line ends of Windows, and an editor a byte order mark. */
function readWritten(file: string): string | undefined {
  return fs.existsSync(file) ? new TextDecoder().decode(fs.readFileSync(file)).replaceAll('\r\n', '\n') : undefined;
}

export async function types(settings: Settings, { out, check }: { out?: string; check?: boolean }): Promise<Outcome> {
  const file = out ?? path.relative('.', path.join(settings.workspace, DEFAULT_FILE));
  if (!/\.[cm]?ts$/.test(file) || isFolder(file))
    throw new UsageError(`--out takes a TypeScript file, such as src/${DEFAULT_FILE}.`);
  const [text, written] = [await declarationsOf(new Workspace(settings)), readWritten(file)];
  if (written === text) {
    await print(`${file} is up to date.\n`);
    return EXIT.completed;
  }
  if (written?.trim() && !written.includes(DECLARATIONS_MARK))
    throw new UsageError(`${file} was not written by this command, so it is left alone. Choose another with --out.`);
  if (check) {
    say(`${file} ${written === undefined ? 'does not exist' : 'does not match the workflows'}.`);
    return { code: EXIT.failed, next: [`To write it: ${again({ without: ['check'] }) ?? commandFor('types')}`] };
  }
  replaceFiles(path.dirname(file), [[path.basename(file), text]]);
  await print(`Wrote ${file}\n`);
  return EXIT.completed;
}
