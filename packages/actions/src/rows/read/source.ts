import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { shorten, type Value, ValueError } from '@stepwell/expressions';
import type { ActionContext } from '../../action.ts';
import { ActionError, messageOf, permanentError } from '../../errors.ts';
import { checkFileSize } from '../../files/files.ts';
import { takeTurn } from '../../turns.ts';
import type { ReadArguments } from './arguments.ts';

/** Other work has a turn after each piece. The rows of a small one are gone before the garbage collector has to move them. */
export const PIECE_BYTES = 16 * 1024;

/** A file that is being read, and what the step says about it. */
export interface Source {
  readonly name: string;
  /** Where its bytes lie on the disk, unless they are stored or gzipped. */
  readonly path?: string;
  /** Its first piece. */
  readonly start: Buffer;
  readonly bytes: AsyncIterable<Buffer>;
  readonly args: ReadArguments;
  readonly context: ActionContext;
}

/** A row, and its number in what the format counts: lines, rows or elements. */
export interface Found {
  readonly at: number;
  readonly value: Value;
}

/** The same file would fail again, so it is not retried. */
export function badTable({ name }: Pick<Source, 'name'>, fault: string): ActionError {
  return permanentError('invalid_table', `${name}: ${fault}`);
}

/** Blames the file for what a parser has thrown. Stepwell's own failures, and those of the disk, stay as they are. */
export function asDamage(source: Source, what: string, error: unknown): unknown {
  const isOwn = error instanceof ActionError || error instanceof ValueError || source.context.signal.aborted;
  if (isOwn || (error as NodeJS.ErrnoException).syscall) return error;
  return badTable(source, `it is damaged, cut short or not ${what} (${messageOf(error)})`);
}

export const quoted = (text: unknown): string => JSON.stringify(shorten(String(text), 60));

/** Reads ahead until `isEnough`. Gives what it has read, and all the elements again from the first. */
export async function peek<T>(
  elements: AsyncIterable<T>,
  isEnough: (first: readonly T[]) => boolean,
): Promise<{ first: T[]; isAll: boolean; all: AsyncIterable<T> }> {
  const [iterator, first] = [elements[Symbol.asyncIterator](), [] as T[]];
  let isAll = false;
  while (!isAll && !isEnough(first)) {
    const next = await iterator.next();
    if (next.done) isAll = true;
    else first.push(next.value);
  }
  async function* all(): AsyncGenerator<T> {
    yield* first;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return { first, isAll, all: all() };
}

async function* inPieces(bytes: AsyncIterable<Buffer>, context: ActionContext): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    checkFileSize(context.limits, size, 'its unpacked size so far');
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
      context.signal.throwIfAborted();
      yield chunk.subarray(at, at + PIECE_BYTES);
      await takeTurn();
    }
  }
}

async function* gunzip(bytes: AsyncIterable<Buffer>, name: string): AsyncGenerator<Buffer> {
  try {
    // A failure of either stream is thrown where the last one is read.
    yield* pipeline(Readable.from(bytes, { objectMode: false }), createGunzip({ chunkSize: PIECE_BYTES }), () => {});
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code?.startsWith('Z_') ? badTable({ name }, `its gzip is damaged or cut short (${message})`) : error;
  }
}

/** Unpacks the file if it is gzipped, whatever its name says. */
export async function openSource(file: Omit<Source, 'start'>): Promise<Source> {
  const { name, context } = file;
  const open = async (bytes: AsyncIterable<Buffer>): Promise<Pick<Source, 'start' | 'bytes'>> => {
    const { first, all } = await peek(inPieces(bytes, context), (read) => Buffer.concat(read).length >= 8);
    return { start: Buffer.concat(first), bytes: all };
  };
  const raw = await open(file.bytes);
  if (raw.start[0] !== 0x1f || raw.start[1] !== 0x8b) return { ...file, ...raw };
  return { ...file, ...(await open(gunzip(raw.bytes, name))), path: undefined };
}
