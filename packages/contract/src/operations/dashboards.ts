// The URLs call a dashboard an operation, as its file does.
import { z } from 'zod';
import { jsonObject, name, text } from '../fields.ts';
import type { Group } from '../operation.ts';
import { MAX_BATCH } from '../vocabulary.ts';

const ofDashboard = z.object({ dashboard: name });
const starting = {
  role: 'run',
  body: z.strictObject({
    inputs: jsonObject.optional(),
    id: name.optional().describe("The run's id"),
    entryScript: text.optional().describe('Refuse the start unless this is the entry script'),
  }),
  errors: ['not_found', 'refused', 'idempotency_conflict'],
} as const;
const started = () => z.object({ run: z.string().describe("The id of the entry script's run") });

export const DASHBOARDS = {
  'dashboards.list': {
    summary: "List the workspace's operations and systems",
    role: 'read',
    route: 'GET /api/v1/operations',
    output: (view) => view.dashboardList,
  },
  'dashboards.get': {
    summary: 'Say how an operation stands, and what needs attention',
    role: 'read',
    route: 'GET /api/v1/operations/:dashboard',
    params: ofDashboard,
    query: z.strictObject({ run: name.optional().describe('Count only this run') }),
    output: (view) => view.dashboard,
    errors: ['not_found'],
  },
  'dashboards.script': {
    summary: 'Read a script that an operation links to',
    role: 'read',
    route: 'GET /api/v1/operations/:dashboard/script',
    params: ofDashboard,
    query: z.strictObject({ path: text }),
    output: () => z.object({ source: z.string() }),
    errors: ['not_found'],
  },
  'dashboards.start': {
    ...starting,
    summary: "Run an operation's entry script, unless a preflight check fails",
    route: 'POST /api/v1/operations/:dashboard/start',
    params: ofDashboard,
    output: started,
  },
  'dashboards.perform': {
    ...starting,
    summary: 'Perform an action that starts an operation or resumes its pools',
    route: 'POST /api/v1/operations/:dashboard/actions/:action',
    params: ofDashboard.extend({ action: name }),
    body: starting.body.extend({
      pools: z.array(text).max(MAX_BATCH).optional().describe('Resume no others than these'),
    }),
    output: () => z.union([started(), z.object({ resumed: z.array(z.string()) })]),
  },
} satisfies Group;
