import { z } from 'zod';
import { name } from '../fields.ts';
import type { Group } from '../operation.ts';
import { OVERVIEW_SPANS } from '../vocabulary.ts';

export const OVERVIEW = {
  'overview.get': {
    summary: 'Count recent runs by time, status and workflow, with durations, causes of failure and the backlog',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/overview',
    query: z.strictObject({
      span: z.enum(OVERVIEW_SPANS).default('day').describe('How far back it looks. A month is 30 days'),
      workflow: name.optional(),
      zone: name.optional().describe('The time zone at whose round times the periods begin. Default: UTC'),
    }),
    output: (view) => view.overview,
  },
} satisfies Group;
