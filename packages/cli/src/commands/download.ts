import fs from 'node:fs';
import path from 'node:path';
import { saveWhole } from '@stepwell/actions';
import { decode, type FileHandle, filesIn } from '@stepwell/expressions';
import type { Client } from '@stepwell/sdk/client';
import type { Settings } from '@stepwell/workspace';
import { findRun } from '../connection/calls.ts';
import { HolderGone } from '../connection/socket.ts';
import { hasDatabase, visit } from '../connection/visit.ts';
import { Absent, UsageError } from '../errors.ts';
import { EXIT } from '../exit.ts';
import { print, printable } from '../output/terminal.ts';

/** By their names, each different file once. Namesakes get a number. */
function named(files: readonly FileHandle[]): Map<string, string> {
  const byName = new Map<string, string>();
  const copies = new Map<string, number>();
  for (const { name, sha256 } of new Map(files.map((file) => [`${file.sha256} ${file.name}`, file])).values()) {
    const { name: stem, ext } = path.parse(name);
    let free = name;
    while (byName.has(free)) free = `${stem}-${copies.set(name, (copies.get(name) ?? 1) + 1).get(name)}${ext}`;
    byName.set(free, sha256);
  }
  return byName;
}

async function filesOf(client: Client, source: string): Promise<Map<string, string>> {
  const run = await findRun(client, source);
  if (!run && /^[\da-f]{64}$/.test(source)) return new Map([[source, source]]);
  if (!run) throw new Absent(`"${source}" is neither a run nor the SHA-256 of a file.`);
  const files = named(filesIn(decode(await client.json('runs.output', { run: source }))));
  if (files.size > 0) return files;
  throw new UsageError(
    `Run ${source} ${run.status === 'completed' ? 'has no file in its output' : `is ${run.status}, and has no output`}.`,
  );
}

/** Where the process that holds the data folder ends half way, it begins again with the next holder. */
async function save(client: Client, file: string, target: string, triesLeft = 3): Promise<void> {
  try {
    await saveWhole(path.resolve(target), await client.call('files.download', { file }));
  } catch (error) {
    if (!(error instanceof HolderGone) || triesLeft === 0) throw error;
    await save(client, file, target, triesLeft - 1);
  }
}

/** Prints the path of each file that it has saved. */
export async function download(settings: Settings, source: string, { to = '.' }: { to?: string }): Promise<number> {
  if (!hasDatabase(settings)) throw new Absent(`There is no database in ${settings.dataDir}.`);
  await visit(settings, async ({ client }) => {
    const files = await filesOf(client, source);
    const isFolder =
      files.size > 1 || to.endsWith(path.sep) || fs.statSync(to, { throwIfNoEntry: false })?.isDirectory();
    const targets = Array.from(files, ([name, sha256]) => ({ sha256, target: isFolder ? path.join(to, name) : to }));
    const taken = targets.find(({ target }) => fs.existsSync(target));
    if (taken) throw new UsageError(`${taken.target} exists already. Remove it, or name another place with --to.`);
    for (const { sha256, target } of targets) {
      try {
        fs.mkdirSync(path.dirname(target), { recursive: true });
        fs.accessSync(path.dirname(target), fs.constants.W_OK);
      } catch (error) {
        throw new UsageError(`Cannot write ${target} (${(error as NodeJS.ErrnoException).code}).`);
      }
      await save(client, sha256, target);
      await print(`${printable(target)}\n`);
    }
  });
  return EXIT.completed;
}
