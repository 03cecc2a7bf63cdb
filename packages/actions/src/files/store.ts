import type { FileHandle } from '@stepwell/expressions';
import { type ActionError, permanentError } from '../errors.ts';

export type Content = Pick<FileHandle, 'id' | 'sha256' | 'size'>;
export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Where the bytes of files are kept, each content once. */
export interface FileStore {
  /** It holds little of them in memory, and keeps nothing where they throw. */
  write(bytes: Bytes, signal: AbortSignal): Promise<Content>;
  /** For many small ones at once. */
  writeAll(contents: readonly Uint8Array[], signal: AbortSignal): Promise<Content[]>;
  /** Gives the bytes after the first `from`. Throws `notStored` before any, unless the store has just this content. */
  read(content: Content, signal: AbortSignal, from?: number): AsyncIterable<Buffer>;
  /** Keeps the contents with these ids for as long as `holder`, which refers to them. */
  hold(holder: Content, ids: readonly string[], signal: AbortSignal): Promise<void>;
  readAll(contents: readonly Content[], signal: AbortSignal): Promise<Buffer[]>;
}

export function notStored({ sha256 }: Content): ActionError {
  const message = `no file with the SHA-256 ${sha256.slice(0, 64)} is stored under that handle: it has been pruned, is from another installation, or its handle has been changed`;
  return permanentError('not_found', message);
}
