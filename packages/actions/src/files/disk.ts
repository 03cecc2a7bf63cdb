import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type FileHandle, fromPlain, type Value } from '@stepwell/expressions';
import type { ActionContext } from '../action.ts';
import { ActionError, permanentError } from '../errors.ts';
import { resolvePath } from '../paths.ts';
import { checkCharset, encodeText } from './charset.ts';
import { checkFileSize, createFile } from './files.ts';
import { saveWhole } from './save.ts';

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

export async function readFromDisk(
  workspace: string,
  args: { path: string; name?: string; type?: string },
  context: ActionContext,
): Promise<Value> {
  const file = resolvePath(workspace, args.path);
  const stats = await fs.stat(file).catch(explain(file, 'read'));
  // Opening a pipe or a device could wait for ever.
  if (!stats.isFile()) throw badFile(file, 'read', 'it is not a file');
  checkFileSize(context.limits, stats.size, file);
  context.secrets.results.expectAny();
  const naming = { name: args.name ?? path.basename(file), type: args.type };
  return createFile(createReadStream(file), naming, context).catch(explain(file, 'read'));
}

async function digestOf(file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  return hash.digest('hex');
}

export async function writeToDisk(
  workspace: string,
  args: { path: string; content: string | FileHandle; charset?: string; overwrite?: boolean },
  { files, signal, idempotencyKey }: ActionContext,
): Promise<Value> {
  const { content, charset, overwrite = true } = args;
  const given = resolvePath(workspace, args.path);
  if (charset) checkCharset(charset);
  const text = typeof content === 'string' && encodeText(content, '"content"', charset);
  const { size, sha256 } = text
    ? { size: text.length, sha256: createHash('sha256').update(text).digest('hex') }
    : (content as FileHandle);
  const write = async (): Promise<void> => {
    const file = (await fs.realpath(given).catch(unlessMissing)) ?? given;
    const stats = await fs.stat(file).catch(unlessMissing);
    if (stats && !stats.isFile()) throw badFile(given, 'written', 'it is not a file');
    // An attempt that is repeated after a crash finds its own work.
    if (stats && !overwrite && (await digestOf(file)) === sha256) return;
    await fs.mkdir(path.dirname(file), { recursive: true });
    await saveWhole(file, text ? [text] : files.read(content as FileHandle, signal), {
      overwrite,
      mode: stats?.mode,
      writer: idempotencyKey,
    });
  };
  await write().catch((error) => {
    if (error.code === 'EEXIST' && error.syscall === 'link')
      throw permanentError('conflict', `${given} exists already`);
    explain(given, 'written')(error);
  });
  return fromPlain({ path: given, size, sha256 });
}
