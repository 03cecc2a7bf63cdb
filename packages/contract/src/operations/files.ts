import { z } from 'zod';
import { serial } from '../fields.ts';
import type { Group } from '../operation.ts';

const fileName = z.string().min(1).max(1000);

export const FILES = {
  'files.upload': {
    summary: 'Store the body as a file, with the Content-Type as its type',
    role: 'run',
    scope: 'harmless',
    route: 'POST /api/v1/files',
    query: z.strictObject({ name: fileName }),
    body: 'stream',
    output: (view) => view.fileHandle,
    statuses: [201],
  },
  'files.download': {
    summary: 'Download a stored file',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/files/:file',
    params: z.object({ file: z.string().describe('The "sha256" or the "$file" of its handle') }),
    query: z.strictObject({ name: fileName.optional().describe('What a browser is to call it') }),
    output: 'bytes',
    errors: ['not_found'],
  },
  'files.rowsCsv': {
    summary: 'Download stored rows as CSV, with a column for each key that they have',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/files/:file/rows.csv',
    params: z.object({ file: z.string().describe('The "sha256" or the "$rows" of their handle') }),
    query: z.strictObject({ length: serial.describe('The "length" of their handle') }),
    output: 'bytes',
    errors: ['not_found'],
  },
} satisfies Group;
