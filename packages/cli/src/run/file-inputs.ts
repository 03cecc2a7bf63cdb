// An input of the type `file` is given as a path, and stored just before its run.

import fs from 'node:fs';
import path from 'node:path';
import { checkLimit, decode, encode, fileOf, fileValue, type Limits, type ValueMap } from '@stepwell/expressions';
import type { Program } from '@stepwell/language';
import type { Client } from '@stepwell/sdk/client';
import { RawJson } from '@stepwell/sdk/json';
import { UsageError } from '../errors.ts';

/** Marks a handle that stands in for a file which is not stored yet. Its `path` says where that is. */
const NOT_STORED = '00000000-0000-0000-0000-000000000000';

/** Puts stand-ins for the paths, so that the inputs can be checked before there is a database. */
export function standInForFiles({ inputs }: Program, given: ValueMap, limits: Limits): ValueMap {
  for (const { name } of inputs.filter(({ type }) => type === 'file')) {
    const typed = given.get(name);
    if (typeof typed !== 'string') continue;
    const file = path.resolve(typed.replace(/^@/, ''));
    try {
      const stats = fs.statSync(file);
      if (!stats.isFile()) throw new Error('it is not a file');
      fs.accessSync(file, fs.constants.R_OK);
      checkLimit(limits, 'fileValueBytes', stats.size, 'it');
      given.set(name, fileValue({ name: '', type: '', size: 0, sha256: '', id: NOT_STORED }).set('path', file));
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      throw new UsageError(
        `The input "${name}" cannot be ${file}: ${code === 'ENOENT' ? 'there is no such file' : message}.`,
      );
    }
  }
  return given;
}

export async function storeFiles(given: ValueMap, client: Client): Promise<RawJson> {
  for (const [name, value] of given) {
    if (fileOf(value)?.id !== NOT_STORED) continue;
    const file = String((value as ValueMap).get('path'));
    given.set(
      name,
      decode(
        await client.json('files.upload', { name: path.basename(file), payload: () => fs.createReadStream(file) }),
      ),
    );
  }
  return new RawJson(encode(given));
}
