import fs from 'node:fs';
import { openTemporary } from './temporary.ts';

/** How much of one body, output or result a worker holds in memory while it waits for something else. */
export const SPOOL_BYTES = 1024 * 1024;

/**
 * Collects bytes, past `SPOOL_BYTES` in a temporary file. It is synchronous,
 * so no bytes queue up for the disk, and only one spool at a time is read back.
 */
export class Spool {
  size = 0;
  #pieces: Buffer[] = [];
  #file: number | undefined;
  #written = 0;
  #hasRoom = true;

  add(piece: Buffer): void {
    this.#pieces.push(piece);
    this.size += piece.length;
    if (this.#hasRoom && this.size - this.#written > SPOOL_BYTES) this.#hasRoom = this.#write();
  }

  read(): Buffer {
    const bytes = Buffer.allocUnsafe(this.size);
    let end = this.#file === undefined ? 0 : fs.readSync(this.#file, bytes, 0, this.#written, 0);
    if (end < this.#written) throw new Error('a temporary file has lost its end');
    for (const piece of this.#pieces) end += piece.copy(bytes, end);
    return bytes;
  }

  close(): void {
    if (this.#file !== undefined) fs.closeSync(this.#file);
    this.#file = undefined;
    this.#hasRoom = false;
  }

  /** These bytes are what an effect gave, so where the disk does not take them they stay in memory. */
  #write(): boolean {
    try {
      this.#file ??= openTemporary();
      if (fs.writevSync(this.#file, this.#pieces, this.#written) < this.size - this.#written) return false;
    } catch {
      return false;
    }
    this.#pieces = [];
    this.#written = this.size;
    return true;
  }
}
