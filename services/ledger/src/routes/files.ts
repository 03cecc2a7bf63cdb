import { ValueError } from '@stepwell/expressions';
import { z } from 'zod';
import { asDownload } from '../download.ts';
import { Problem } from '../problem.ts';
import { Answer, type Route, route } from '../route.ts';

const fileName = z.string().min(1).max(1000);
const handle = z
  .object({ name: z.string(), type: z.string(), size: z.int(), sha256: z.string(), $file: z.string() })
  .describe('Give it as it is wherever a workflow takes a file');

/** What curl sends unless it is told otherwise. */
const UNSAID_TYPE = 'application/x-www-form-urlencoded';

export const FILE_ROUTES: readonly Route[] = [
  route({
    method: 'POST',
    url: '/api/v1/files',
    summary: 'Store the body as a file, with the Content-Type as its type',
    role: 'run',
    takesBytes: true,
    query: z.strictObject({ name: fileName }),
    answers: { 201: handle },
    async handle({ client, query: { name }, headers, body, signal }) {
      const type = headers['content-type'] === UNSAID_TYPE ? undefined : headers['content-type'];
      const size = Number(headers['content-length'] ?? 0);
      const json = await client.files
        .store(body as AsyncIterable<Buffer>, { name, type }, size, signal)
        .catch((error) => {
          throw error instanceof ValueError
            ? new Problem(413, 'too_large', error.message, {}, { connection: 'close' })
            : error;
        });
      return new Answer(201, json);
    },
  }),
  route({
    method: 'GET',
    url: '/api/v1/files/:file',
    summary: 'Download a stored file',
    role: 'read',
    params: z.object({ file: z.string().describe('The "sha256" or the "$file" of its handle') }),
    query: z.strictObject({ name: fileName.optional().describe('What a browser is to call it') }),
    answers: { 200: z.string().meta({ format: 'binary' }) },
    async handle({ client, params, query, signal }) {
      const { bytes, size, sha256 } = await client.files.open(params.file, signal);
      const headers = { ...asDownload(query.name ?? sha256), 'content-length': String(size), etag: `"${sha256}"` };
      return new Answer(200, bytes, headers);
    },
  }),
];
