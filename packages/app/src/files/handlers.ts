import { ActionError, createFile, readRows } from '@stepwell/actions';
import { patternOf } from '@stepwell/engine';
import { checkLimit, FILE_ID, type FileHandle, toPlain, ValueError } from '@stepwell/expressions';
import { type BlobRow, findBlob, isBlobWithin } from '@stepwell/store';
import type { Context, Handlers } from '../context.ts';
import { NotFound, Problem } from '../errors.ts';
import { asDownload } from './download.ts';

/** What curl sends unless it is told otherwise. */
const UNSAID_TYPE = 'application/x-www-form-urlencoded';

async function getContent({ engine: { db }, scope }: Context, file: string): Promise<BlobRow> {
  const by = FILE_ID.test(file) ? 'id' : /^[\da-f]{64}$/.test(file) ? 'sha256' : undefined;
  const content = by && (await findBlob(db, by, file));
  const within = patternOf(scope);
  if (content && (!within || (await isBlobWithin(db, content.id, within)))) return content;
  throw new NotFound(`There is no stored file "${file}".`);
}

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

  async 'files.download'({ file, name }, context) {
    const { engine, signal, reply } = context;
    const content = await getContent(context, file);
    const { size, sha256 } = content;
    reply.headers = { ...asDownload(name ?? sha256), 'content-length': String(size), etag: `"${sha256}"` };
    return engine.files.read(content, signal);
  },

  async 'files.rowsCsv'({ file, length }, context) {
    const { engine, signal, reply } = context;
    const handle = { ...(await getContent(context, file)), length };
    const { csvOfRows } = await import('@stepwell/actions/spreadsheets');
    const parts = await csvOfRows(() => readRows(handle, { files: engine.files, signal })).catch((error) => {
      const isOther = error instanceof ValueError || error instanceof SyntaxError || error instanceof ActionError;
      throw isOther ? new NotFound(`"${file}" does not hold ${length} rows.`) : error;
    });
    reply.headers = asDownload('rows.csv');
    return parts;
  },
} satisfies Handlers;
