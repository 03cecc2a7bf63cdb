import { z } from 'zod';
import { name, ofRun } from '../fields.ts';
import type { Group } from '../operation.ts';
import { correcting } from './replay.ts';

export const VERSIONS = {
  'versions.list': {
    summary: 'List the versions of workflows that have unfinished runs',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/versions',
    query: z.strictObject({ workflow: name.optional() }),
    output: (view) => view.page(view.version),
  },
  'runs.upgrade': {
    summary: 'Move an unfinished run to the current version of its workflow, or say why that cannot be done exactly',
    role: 'run',
    scope: 'run',
    route: 'POST /api/v1/runs/:run/upgrade',
    params: ofRun,
    body: z.strictObject({
      dryRun: z.boolean().optional().describe('Give the answer, and change nothing'),
      to: name
        .optional()
        .describe('The "to" of a dry run. The upgrade is refused if it would now give another version'),
      ...correcting,
    }),
    output: (view) => view.upgraded,
    errors: ['not_found', 'refused', 'workflow_invalid'],
  },
} satisfies Group;
