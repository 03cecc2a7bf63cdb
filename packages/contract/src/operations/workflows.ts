import { z } from 'zod';
import { name, text } from '../fields.ts';
import type { Group } from '../operation.ts';

const ofWorkflow = z.object({ workflow: name });

export const WORKFLOWS = {
  'workflows.list': {
    summary: 'List the workflows that can be started by name',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/workflows',
    output: (view) => view.page(view.workflow),
  },
  'workflows.get': {
    summary: "Read a workflow's file, with its inputs and its diagram",
    role: 'read',
    scope: 'workflow',
    route: 'GET /api/v1/workflows/:workflow',
    params: ofWorkflow,
    output: (view) => view.definition,
    errors: ['workflow_not_found'],
  },
  'workflows.limits': {
    summary: "Say how a workflow's concurrency, cooldown and bucket stand",
    role: 'read',
    scope: 'workflow',
    route: 'GET /api/v1/workflows/:workflow/limits',
    params: ofWorkflow,
    output: (view) => view.limits,
    errors: ['workflow_not_found'],
  },
  'workflows.faults': {
    summary: "List the workspace's files that have faults, and the code that a worker cannot load",
    role: 'read',
    route: 'GET /api/v1/faults',
    output: (view) => view.page(view.fileFaults),
  },
  'triggers.list': {
    summary: 'List the triggers of every layer',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/triggers',
    query: z.strictObject({ workflow: name.optional() }),
    output: (view) => view.page(view.trigger),
  },
  'tools.list': {
    summary: 'List the tools of the root and the active folder',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/tools',
    output: (view) => view.page(view.tool),
  },
  'folders.list': {
    summary: 'List the workflow folders, and say which is active',
    role: 'read',
    route: 'GET /api/v1/folders',
    output: (view) => view.page(view.folder).extend({ active: view.activeFolder }),
  },
  'folders.switch': {
    summary: 'Make a workflow folder the active one, or none',
    role: 'admin',
    route: 'POST /api/v1/switch',
    body: z.strictObject({
      name: text.nullable().default(null).describe('Null or absent for none'),
      from: text.optional().describe('Refuse the switch unless this folder is active. Empty text stands for none'),
    }),
    output: (view) => z.object({ active: view.activeFolder }),
    errors: ['not_found', 'refused'],
  },
  'folders.templates': {
    summary: 'List the templates of a workflow folder',
    role: 'read',
    route: 'GET /api/v1/templates',
    output: (view) => view.page(z.object({ name: z.string(), summary: z.string() })),
  },
  'folders.create': {
    summary: "Make a workflow folder from a template, in this service's workspace",
    role: 'admin',
    route: 'POST /api/v1/folders',
    body: z.strictObject({ name: z.string(), template: name.optional().describe('The default is "blank"') }),
    output: (view) => view.newFolder,
    statuses: [201],
    errors: ['exists', 'refused'],
  },
} satisfies Group;
