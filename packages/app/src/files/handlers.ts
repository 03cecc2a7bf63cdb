import { createFile } from '@stepwell/actions';
import { patternOf } from '@stepwell/engine';
import { checkLimit, FILE_ID, type FileHandle, toPlain, ValueError } from '@stepwell/expressions';
import { findBlob, isBlobWithin } from '@stepwell/store';
import type { Handlers } from '../context.ts';
import { NotFound, Problem } from '../errors.ts';
import { asDownload } from './download.ts';

/** What curl sends unless it is told otherwise. */
const UNSAID_TYPE = 'application/x-www-form-urlencoded';

export const FILES = {
  async 'files.upload'({ name, payload }, { engine: { files, limits }, headers, signal }) {
    const type = headers['content-type'] === UNSAID_TYPE ? undefined : headers['content-type'];
    try {
      checkLimit(limits, 'fileValueBytes', Number(headers['content-length'] ?? 0), `the file ${name}`);
      return toPlain(await createFile(payload, { name, type }, { files, limits, signal })) as FileHandle & {
        $file: string;
      };
    } catch (error) {
      throw error instanceof ValueError ? new Problem('too_large', error.message) : error;
    }
  },

  async 'files.download'({ file, name }, { engine, scope, signal, reply }) {
    const by = FILE_ID.test(file) ? 'id' : /^[\da-f]{64}$/.test(file) ? 'sha256' : undefined;
    const content = by && (await findBlob(engine.db, by, file));
    const within = patternOf(scope);
    if (!content || (within && !(await isBlobWithin(engine.db, content.id, within))))
      throw new NotFound(`There is no stored file "${file}".`);
    const { size, sha256 } = content;
    reply.headers = { ...asDownload(name ?? sha256), 'content-length': String(size), etag: `"${sha256}"` };
    return engine.files.read(content, signal);
  },
} satisfies Handlers;
