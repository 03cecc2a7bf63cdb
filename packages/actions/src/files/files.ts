// How actions make and read files: within the limits, and without storing a secret.

import path from 'node:path';
import { checkLimit, type FileHandle, fileOf, fileValue, type Limits, type ValueMap } from '@stepwell/expressions';
import { lookup } from 'mrmime';
import { z } from 'zod';
import type { ActionContext } from '../action.ts';
import { permanentError } from '../errors.ts';
import { readWith } from '../schemas.ts';
import type { Bytes, Content } from './store.ts';

export type FileContext = Pick<ActionContext, 'files' | 'limits' | 'signal'> & Partial<Pick<ActionContext, 'secrets'>>;

/** Without a type, a file has the one that its name suggests. */
export interface Naming {
  readonly name: string;
  readonly type?: string;
}

export const file = readWith(z.unknown(), fileOf).describe('a file');

function typeOfName(name: string): string {
  const type: unknown = lookup(path.extname(name));
  return typeof type === 'string' ? type : '';
}

export function toFile(content: Content, { name, type = typeOfName(name) }: Naming): ValueMap {
  return fileValue({ ...content, name, type });
}

export function checkFileSize(limits: Limits, size: number, subject: string): void {
  checkLimit(limits, 'fileValueBytes', size, subject);
}

/** Bytes cannot be masked and stay what they are, so those that hold a secret are refused. */
function refuseSecrets({ secrets }: FileContext, name: string): (bytes: Uint8Array) => void {
  const holdsOne = secrets?.results.scanner();
  return (bytes) => {
    if (!holdsOne?.(bytes)) return;
    const message = `the file ${name} holds a secret, and is not stored because masking would change its bytes`;
    throw permanentError('secret_in_file', message);
  };
}

export async function createFile(bytes: Bytes, naming: Naming, context: FileContext): Promise<ValueMap> {
  const check = refuseSecrets(context, naming.name);
  async function* checked(): AsyncGenerator<Uint8Array> {
    let size = 0;
    for await (const piece of bytes) {
      size += piece.length;
      checkFileSize(context.limits, size, `the file ${naming.name} so far`);
      check(piece);
      yield piece;
    }
  }
  return toFile(await context.files.write(checked(), context.signal), naming);
}

/** Gives files for bytes that are in memory while a result is being built. They are whole once `store` has resolved. */
export class PendingFiles {
  readonly #all: { bytes: Uint8Array; naming: Naming; value: ValueMap }[] = [];

  add(bytes: Uint8Array, naming: Naming): ValueMap {
    const value: ValueMap = new Map();
    this.#all.push({ bytes, naming, value });
    return value;
  }

  async store(context: FileContext): Promise<void> {
    if (this.#all.length === 0) return;
    for (const { bytes, naming } of this.#all) {
      checkFileSize(context.limits, bytes.length, `the file ${naming.name}`);
      refuseSecrets(context, naming.name)(bytes);
    }
    const all = this.#all.map(({ bytes }) => bytes);
    const contents = await context.files.writeAll(all, context.signal);
    for (const [at, { naming, value }] of this.#all.entries())
      for (const entry of toFile(contents[at] as Content, naming)) value.set(...entry);
  }
}

/** For files that have to be in memory whole. `subject` starts the refusal where they are too large for that. */
export function readWhole(files: readonly FileHandle[], subject: string, context: FileContext): Promise<Buffer[]> {
  const size = files.reduce((sum, one) => sum + Math.abs(one.size), 0);
  checkLimit(context.limits, 'valueBytes', size, subject);
  return files.length > 0 ? context.files.readAll(files, context.signal) : Promise.resolve([]);
}
