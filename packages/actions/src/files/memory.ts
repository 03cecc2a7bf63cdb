import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { type Bytes, type Content, type FileStore, notStored } from './store.ts';

/** For runs that have no database. Ids follow from the content, so a test's values are the same each time. */
export class MemoryStore implements FileStore {
  readonly #contents = new Map<string, Buffer>();

  add(bytes: Uint8Array): Content {
    const sha256 = createHash('sha256').update(bytes).digest('hex');
    this.#contents.set(sha256, Buffer.from(bytes));
    return { id: sha256.replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5'), sha256, size: bytes.length };
  }

  async write(bytes: Bytes): Promise<Content> {
    return this.add(await buffer(Readable.from(bytes)));
  }

  async writeAll(contents: readonly Uint8Array[]): Promise<Content[]> {
    return contents.map((bytes) => this.add(bytes));
  }

  async *read(content: Content, _signal?: AbortSignal, from = 0): AsyncIterable<Buffer> {
    for (const bytes of await this.readAll([content])) yield bytes.subarray(from);
  }

  /** Nothing is ever pruned here. */
  async hold(): Promise<void> {}

  async readAll(contents: readonly Content[]): Promise<Buffer[]> {
    return contents.map((content) => {
      const bytes = this.#contents.get(content.sha256);
      if (bytes?.length !== content.size) throw notStored(content);
      return bytes;
    });
  }
}
