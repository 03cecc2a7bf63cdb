import fs from 'node:fs';
import path from 'node:path';
import { type Bytes, type Content, createFile, saveWhole } from '@stepwell/actions';
import type { Engine } from '@stepwell/engine';
import { checkLimit, encode, FILE_ID } from '@stepwell/expressions';
import { findBlob } from '@stepwell/store';
import { NotFound } from '../not-found.ts';

/** Files that come from people and go to them. Paths are this process's, and absolute. */
export class Files {
  constructor(private readonly engine: Engine) {}

  /** Gives the file's handle, as JSON. `size` is what the sender has announced. */
  async store(
    bytes: Bytes,
    naming: { name: string; type?: string },
    size: number,
    signal: AbortSignal,
  ): Promise<string> {
    const { files, limits } = this.engine;
    checkLimit(limits, 'fileValueBytes', size, `the file ${naming.name}`);
    return encode(await createFile(bytes, naming, { files, limits, signal }));
  }

  /** `name` is a file's SHA-256 or its `$file`. */
  async open(name: string, signal: AbortSignal): Promise<Content & { bytes: AsyncIterable<Buffer> }> {
    const by = FILE_ID.test(name) ? 'id' : /^[\da-f]{64}$/.test(name) ? 'sha256' : undefined;
    const content = by && (await findBlob(this.engine.db, by, name));
    if (!content) throw new NotFound(`There is no stored file "${name}".`);
    return { ...content, bytes: this.engine.files.read(content, signal) };
  }

  upload(file: string): Promise<string> {
    const naming = { name: path.basename(file) };
    return this.store(fs.createReadStream(file), naming, fs.statSync(file).size, this.engine.closing);
  }

  /** It replaces no file. */
  async download(name: string, file: string): Promise<void> {
    await saveWhole(file, (await this.open(name, this.engine.closing)).bytes);
  }
}
