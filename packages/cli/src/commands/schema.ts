import path from 'node:path';
import { shorten, withSuggestion } from '@stepwell/expressions';
import { TEST_FILE } from '@stepwell/testing';
import {
  FILE_KINDS,
  type FileKind,
  fromZod,
  replaceFiles,
  type Settings,
  schemaFiles,
  schemaText,
  Workspace,
} from '@stepwell/workspace';
import { UsageError } from '../errors.ts';
import { EXIT } from '../exit.ts';
import { print } from '../output/terminal.ts';

export const KINDS: readonly FileKind[] = FILE_KINDS.toSpliced(1, 0, {
  name: 'test',
  globs: ['**/*.test.{yaml,yml}'],
  schema: fromZod(TEST_FILE),
});

function findKind(name: string): FileKind {
  const kind = KINDS.find((one) => one.name === name);
  if (kind) return kind;
  const names = KINDS.map((one) => one.name);
  throw new UsageError(
    withSuggestion(`There is no kind of file "${shorten(name, 80)}" among ${names.join(', ')}`, name, names),
  );
}

export async function schema(
  settings: Settings,
  name: string | undefined,
  { list, out }: { list?: boolean; out?: string },
): Promise<number> {
  const workspace = new Workspace(settings);
  const kinds = name === undefined ? KINDS : [findKind(name)];
  if (list) {
    const width = Math.max(...kinds.map((kind) => kind.name.length));
    await print(
      kinds
        .map((kind) => `${kind.name.padEnd(width)}  ${kind.globs.filter((glob) => !glob.startsWith('!')).join('  ')}\n`)
        .join(''),
    );
  } else if (out !== undefined) {
    const files = await schemaFiles(workspace, kinds);
    replaceFiles(out, files);
    await print(files.map(([file]) => `Wrote ${path.join(out, file)}\n`).join(''));
  } else await print(await schemaText(workspace, findKind(name ?? 'workflow')));
  return EXIT.completed;
}
