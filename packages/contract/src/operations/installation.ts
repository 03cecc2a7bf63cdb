import { z } from 'zod';
import { name } from '../fields.ts';
import type { Group } from '../operation.ts';

const transfer = {
  role: 'admin',
  body: z.strictObject({ file: z.string().describe('An absolute path') }),
  output: () => z.object({ runs: z.int(), rows: z.int() }),
} as const;

export const INSTALLATION = {
  'processes.list': {
    summary: 'List the live workers and schedulers',
    role: 'read',
    route: 'GET /api/v1/processes',
    output: (view) => view.page(view.liveProcess),
  },
  'builds.list': {
    summary: 'List the builds, with their workers and runs, and say which are no longer needed',
    role: 'read',
    route: 'GET /api/v1/builds',
    output: (view) => view.page(view.build),
  },
  'data.prune': {
    summary: 'Count what ended long ago, and with "confirm" delete it. Repeat the request while "hasMore"',
    role: 'admin',
    route: 'POST /api/v1/prune',
    body: z.strictObject({
      olderThan: z.string().max(100).describe('A duration, such as 30d'),
      workflow: name.optional(),
      confirm: z.boolean().optional(),
    }),
    output: (view) => view.pruneReport,
  },
  'data.export': { ...transfer, summary: 'Write the whole database to a file' },
  'data.import': { ...transfer, summary: 'Read an export into an empty database' },
  'api.describe': {
    summary: 'Describe this API',
    role: 'read',
    scope: 'harmless',
    route: 'GET /api/v1/openapi.json',
    output: () => z.looseObject({}),
  },
} satisfies Group;
