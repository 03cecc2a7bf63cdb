import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { type FileHandle, fromPlain, type Value, type ValueMap } from '@stepwell/expressions';
import type { ActionContext } from '../action.ts';
import { ActionError, permanentError } from '../errors.ts';
import { resolvePath } from '../paths.ts';
import { checkCharset, encodeText } from './charset.ts';
import { checkFileSize, createFile } from './files.ts';
import { saveWhole } from './save.ts';
import type { Bytes, Content } from './store.ts';

function badFile(file: string, verb: string, reason: string): ActionError {
  return new ActionError({ code: 'bad_file', message: `${file} cannot be ${verb}: ${reason}` });
}

function explain(file: string, verb: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    if (!error.syscall) throw error;
    throw badFile(file, verb, error.code === 'ENOENT' ? 'there is no such file' : error.message);
  };
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

/** Gives what `use` makes of the file at a path that a step has named. */
export async function fromDisk<T>(
  workspace: string,
  given: string,
  context: ActionContext,
  use: (file: string, size: number) => Promise<T>,
): Promise<T> {
  const file = resolvePath(workspace, given);
  const stats = await fs.stat(file).catch(explain(file, 'read'));
  // Opening a pipe or a device could wait for ever.
  if (!stats.isFile()) throw badFile(file, 'read', 'it is not a file');
  checkFileSize(context.limits, stats.size, file);
  context.secrets.results.expectAny();
  return use(file, stats.size).catch(explain(file, 'read'));
}

export function readFromDisk(
  workspace: string,
  { path: given, name, type }: { path: string; name?: string; type?: string },
  context: ActionContext,
): Promise<Value> {
  return fromDisk(workspace, given, context, (file) =>
    createFile(createReadStream(file), { name: name ?? path.basename(file), type }, context),
  );
}

type Measure = Omit<Content, 'id'>;

/** Measures the bytes while `take` reads them. Without it, they are only measured. */
async function measure(bytes: Bytes, take?: (bytes: Bytes) => Promise<void>): Promise<Measure> {
  const hash = createHash('sha256');
  let size = 0;
  async function* passing(): AsyncGenerator<Uint8Array> {
    for await (const piece of bytes) {
      hash.update(piece);
      size += piece.length;
      yield piece;
    }
  }
  await (take ? take(passing()) : finished(Readable.from(passing()).resume()));
  return { size, sha256: hash.digest('hex') };
}

/** Writes the bytes whole or not at all, and gives `{path, size, sha256}`. */
export async function toDisk(
  workspace: string,
  { path: named, overwrite = true }: { path: string; overwrite?: boolean },
  bytes: Bytes,
  { idempotencyKey, signal }: ActionContext,
): Promise<ValueMap> {
  const given = resolvePath(workspace, named);
  const conflict = (): ActionError => permanentError('conflict', `${given} exists already`);
  const write = async (): Promise<Measure> => {
    const file = (await fs.realpath(given).catch(unlessMissing)) ?? given;
    const stats = await fs.stat(file).catch(unlessMissing);
    if (stats && !stats.isFile()) throw badFile(given, 'written', 'it is not a file');
    if (stats && !overwrite) {
      // An attempt that is repeated after a crash finds its own work.
      const [wanted, found] = [await measure(bytes), await measure(createReadStream(file, { signal }))];
      if (wanted.sha256 !== found.sha256) throw conflict();
      return found;
    }
    await fs.mkdir(path.dirname(file), { recursive: true });
    return measure(bytes, (passing) =>
      saveWhole(file, passing, { overwrite, mode: stats?.mode, writer: idempotencyKey }),
    );
  };
  const written = await write().catch((error) => {
    if (error.code === 'EEXIST' && error.syscall === 'link') throw conflict();
    return explain(given, 'written')(error);
  });
  return fromPlain({ path: given, ...written }) as ValueMap;
}

export function writeToDisk(
  workspace: string,
  {
    content,
    charset,
    ...target
  }: { path: string; content: string | FileHandle; charset?: string; overwrite?: boolean },
  context: ActionContext,
): Promise<Value> {
  if (charset) checkCharset(charset);
  const bytes =
    typeof content === 'string'
      ? [encodeText(content, '"content"', charset)]
      : context.files.read(content, context.signal);
  return toDisk(workspace, target, bytes, context);
}
