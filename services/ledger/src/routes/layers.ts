import { listTriggers, TRIGGER_KINDS } from '@stepwell/app';
import { readFolders } from '@stepwell/workspace';
import { z } from 'zod';
import { type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';

const layer = z.string().nullable().describe('The workflow folder that declares it; null for the root');
const active = z.string().nullable().describe('The active workflow folder');
const folder = z.object({
  name: z.string(),
  enabled: z.boolean(),
  summary: z.string().optional(),
  hasEvents: z.boolean(),
  hasWorkers: z.boolean(),
  hasTools: z.boolean(),
  hasViews: z.boolean(),
  scriptCount: z.int(),
});
const faults = z.object({ file: z.string(), layer, report: z.string().describe('Each fault, with its position') });
const workflow = z.string().describe('The workflow that it runs; for a script, "script:" and its path');
const tool = z.object({ name: z.string(), description: z.string(), inputSchema: z.looseObject({}), layer, workflow });
const view = z.object({
  name: z.string(),
  title: z.string(),
  queue: z.string(),
  filter: z.union([z.string(), z.looseObject({})]).optional(),
  columns: z.array(z.object({ title: z.string(), path: z.string() })),
  layer,
});
const trigger = z.object({
  workflow,
  kind: z.enum(TRIGGER_KINDS),
  on: z.string().describe("A schedule's fields, an event's name, an entity's kind, a status, a pattern or a path"),
  timezone: z.string().optional(),
  layer,
  isActive: z.boolean(),
  nextAt: z.string().nullable().describe("An active schedule's next firing"),
});

export const LAYER_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    url: '/api/v1/folders',
    summary: 'List the workflow folders, and say which is active',
    role: 'read',
    answers: { 200: z.object({ active, data: z.array(folder), next: z.null() }) },
    async handle({ client, workspace }) {
      const found = await client.layers.folders(readFolders(workspace));
      return { active: found.active, data: found.folders, next: null };
    },
  }),
  route({
    method: 'POST',
    url: '/api/v1/switch',
    summary: 'Make a workflow folder the active one, or none',
    role: 'admin',
    body: z.strictObject({ name: schema.text.nullable().default(null).describe('Null or absent for none') }),
    answers: { 200: z.object({ active }) },
    handle: async ({ client, workspace, body }) => ({
      active: await client.layers.switchFolder(body.name, readFolders(workspace)),
    }),
  }),
  route({
    method: 'GET',
    url: '/api/v1/faults',
    summary: "List the workspace's files that have faults",
    role: 'read',
    answers: { 200: schema.pageOf(faults) },
    handle: async ({ client }) => ({ data: await client.layers.faults(), next: null }),
  }),
  route({
    method: 'GET',
    url: '/api/v1/tools',
    summary: 'List the tools of the root and the active folder',
    role: 'read',
    answers: { 200: schema.pageOf(tool) },
    handle: async ({ client }) => ({ data: await client.layers.tools(), next: null }),
  }),
  route({
    method: 'GET',
    url: '/api/v1/views',
    summary: 'List the queue views of the root and the active folder',
    role: 'read',
    answers: { 200: schema.pageOf(view) },
    handle: async ({ client }) => ({ data: await client.layers.views(), next: null }),
  }),
  route({
    method: 'GET',
    url: '/api/v1/triggers',
    summary: 'List the triggers of every layer',
    role: 'read',
    query: z.strictObject({ workflow: schema.name.optional() }),
    answers: { 200: schema.pageOf(trigger) },
    handle: async ({ engine, query }) => ({ data: await listTriggers(engine, query.workflow), next: null }),
  }),
];
