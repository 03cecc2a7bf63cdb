import fs from 'node:fs';
import path from 'node:path';
import { isFile } from '@stepwell/actions';
import { type FileKind, schemaFiles, schemaName } from './file-kinds.ts';
import { addFiles, type Files, readShipped, replaceFiles } from './scaffold.ts';
import type { Workspace } from './workspace.ts';

/** Copies of the schemas and of the types of `g`, which an editor thus finds however Stepwell was installed. */
export const EDITOR_FOLDER = '.stepwell-editor';

const JSCONFIG = {
  compilerOptions: { module: 'preserve', moduleDetection: 'force', target: 'es2023', types: [] },
  files: [`${EDITOR_FOLDER}/script/index.d.ts`],
  include: ['scripts', 'lib', 'workflows'],
};

function vscodeSettings(kinds: readonly FileKind[]): object {
  const urlOf = (kind: FileKind): string => `./${EDITOR_FOLDER}/${schemaName(kind)}`;
  const isJson = ({ globs }: FileKind): boolean => globs.every((glob) => glob.endsWith('.json'));
  return {
    'yaml.schemas': Object.fromEntries(kinds.filter((kind) => !isJson(kind)).map((kind) => [urlOf(kind), kind.globs])),
    'json.schemas': kinds.filter(isJson).map((kind) => ({ url: urlOf(kind), fileMatch: kind.globs })),
  };
}

export interface Wired {
  readonly files: readonly string[];
  readonly kept: readonly string[];
  /** Kept files that do not lead to the editor's folder, each with a file there that holds the keys which it lacks. */
  readonly unwired: readonly { readonly file: string; readonly model: string }[];
}

/** Writes the editor's folder afresh, and the files that lead to it unless they exist. */
export async function wireEditor(workspace: Workspace, kinds: readonly FileKind[]): Promise<Wired> {
  const root = workspace.settings.workspace;
  const leads: Files = Object.entries({
    '.vscode/settings.json': vscodeSettings(kinds),
    'jsconfig.json': JSCONFIG,
  }).map(([file, json]) => [file, `${JSON.stringify(json, null, 2)}\n`]);
  const { files, kept } = addFiles(root, leads);
  const isWired = (file: string): boolean => isFile(file) && fs.readFileSync(file, 'utf8').includes(EDITOR_FOLDER);
  const unwired = leads.filter(([file]) => !isWired(path.join(root, file)));
  const modelOf = (file: string): string => `for-${path.basename(file)}`;
  replaceFiles(path.join(root, EDITOR_FOLDER), [
    ...(await schemaFiles(workspace, kinds)),
    ...readShipped('script').map(([file, text]) => [`script/${file}`, text] as const),
    ...unwired.map(([file, text]) => [modelOf(file), text] as const),
  ]);
  return { files, kept, unwired: unwired.map(([file]) => ({ file, model: `${EDITOR_FOLDER}/${modelOf(file)}` })) };
}
