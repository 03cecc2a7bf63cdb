// How rows are made and read: a line of JSON for each, in the file store.

import {
  bounded,
  checkLimit,
  checkLists,
  decode,
  encode,
  filesIn,
  type RowsHandle,
  rowsIn,
  rowsOf,
  rowsValue,
  type Value,
  type ValueMap,
} from '@stepwell/expressions';
import { z } from 'zod';
import { type ActionError, permanentError } from '../errors.ts';
import { checkFileSize, type FileContext } from '../files/files.ts';
import { readWith } from '../schemas.ts';
import { takeTurn } from '../turns.ts';

export const LINE_END = 0x0a;
/** Lines are handled in groups of about this many characters, between which other work has a turn. */
const GROUP_LENGTH = 64 * 1024;
const HELD_AT_ONCE = 1000;

type Many<T> = AsyncIterable<T> | Iterable<T>;

export const rows = readWith(z.unknown(), rowsOf).describe('rows');

export function wrongLength({ length }: RowsHandle): ActionError {
  return permanentError('not_found', `the stored rows are not ${length} in number: their handle has been changed`);
}

/** Stores these values as rows, masked like any result. It holds few of them in memory, and keeps nothing where they throw. */
export function createRows(values: Many<Value>, context: FileContext): Promise<ValueMap> {
  const { limits, secrets } = context;
  async function* lines(): AsyncGenerator<string[]> {
    let [group, length] = [[] as string[], 0];
    for await (const value of values) {
      const checked = checkLists(bounded(value, limits), limits);
      const line = encode(secrets ? secrets.results.hide(checked) : checked);
      group.push(line);
      length += line.length + 1;
      if (length < GROUP_LENGTH) continue;
      yield group;
      [group, length] = [[], 0];
    }
    yield group;
  }
  return storeLines(lines(), context);
}

/** The same for groups of values that are encoded and masked already. */
export async function storeLines(groups: Many<readonly string[]>, context: FileContext): Promise<ValueMap> {
  const { files, limits, signal } = context;
  let [length, size, holdsHandles] = [0, 0, false];
  async function* bytes(): AsyncGenerator<Buffer> {
    for await (const group of groups) {
      signal.throwIfAborted();
      if (group.length === 0) continue;
      const text = `${group.join('\n')}\n`;
      const piece = Buffer.from(text);
      if (piece.length > limits.valueBytes)
        for (const [at, line] of group.entries())
          checkLimit(limits, 'valueBytes', Buffer.byteLength(line), `row ${length + at + 1}`);
      [length, size] = [length + group.length, size + piece.length];
      checkLimit(limits, 'rowCount', length, 'the number of rows so far');
      checkFileSize(limits, size, 'the size of the rows so far');
      holdsHandles ||= text.includes('"$');
      yield piece;
      await takeTurn();
    }
  }
  const handle = { ...(await files.write(bytes(), signal)), length };
  if (holdsHandles) await holdParts(handle, context);
  return rowsValue(handle);
}

/** Files and rows inside rows are in no run's records, so they would otherwise be pruned. */
async function holdParts(handle: RowsHandle, context: FileContext): Promise<void> {
  const ids: string[] = [];
  const flush = (): Promise<void> => context.files.hold(handle, ids.splice(0), context.signal);
  for await (const row of readRows(handle, context)) {
    for (const { id } of [...filesIn(row), ...rowsIn(row)]) ids.push(id);
    if (ids.length >= HELD_AT_ONCE) await flush();
  }
  if (ids.length > 0) await flush();
}

/** Gives the rows' JSON in groups, in order. */
export async function* readLines(
  handle: RowsHandle,
  { files, signal }: Pick<FileContext, 'files' | 'signal'>,
): AsyncGenerator<string[]> {
  let [begun, count] = [[] as Buffer[], 0];
  for await (const chunk of files.read(handle, signal)) {
    for (let at = 0; at < chunk.length; at += GROUP_LENGTH) {
      const piece = chunk.subarray(at, at + GROUP_LENGTH);
      const end = piece.lastIndexOf(LINE_END);
      if (end < 0) {
        begun.push(piece);
        continue;
      }
      const lines = Buffer.concat([...begun, piece.subarray(0, end)])
        .toString()
        .split('\n');
      begun = [piece.subarray(end + 1)];
      count += lines.length;
      yield lines;
      await takeTurn();
      signal.throwIfAborted();
    }
  }
  if (count !== handle.length) throw wrongLength(handle);
}

export async function* readRows(
  handle: RowsHandle,
  context: Pick<FileContext, 'files' | 'signal'>,
): AsyncGenerator<Value> {
  for await (const lines of readLines(handle, context)) for (const line of lines) yield decode(line);
}
