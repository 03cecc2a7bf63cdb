import fs from 'node:fs';
import { promisify } from 'node:util';
import { openTemporary } from '../../temporary.ts';
import type { Source } from './source.ts';

/** A file that can be read in any order. */
export interface Seekable {
  readonly size: number;
  /** It gives fewer bytes where the file ends before `end`. */
  read(start: number, end: number): Promise<Buffer<ArrayBuffer>>;
}

const [open, read, append] = [promisify(fs.open), promisify(fs.read), promisify(fs.appendFile)];

/** For the formats that have their table of contents at the end. A stored or gzipped file is copied to the disk first. */
export async function* withSeekable<T>(source: Source, use: (file: Seekable) => AsyncIterable<T>): AsyncGenerator<T> {
  const descriptor = source.path ? await open(source.path, 'r') : openTemporary();
  try {
    if (!source.path) for await (const piece of source.bytes) await append(descriptor, piece);
    const { size } = fs.fstatSync(descriptor);
    yield* use({
      size,
      async read(start, end) {
        source.context.signal.throwIfAborted();
        const bytes = Buffer.alloc(Math.max(0, Math.min(end, size) - start));
        return bytes.subarray(0, (await read(descriptor, bytes, 0, bytes.length, start)).bytesRead);
      },
    });
  } finally {
    fs.closeSync(descriptor);
  }
}
