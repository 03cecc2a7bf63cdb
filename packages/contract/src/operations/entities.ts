import { z } from 'zod';
import { paging, text } from '../fields.ts';
import type { Group } from '../operation.ts';

const ofEntity = { role: 'read', params: z.object({ kref: text }), errors: ['not_found'] } as const;

export const ENTITIES = {
  'entities.list': {
    summary: 'List entities, newest first',
    role: 'read',
    route: 'GET /api/v1/entities',
    query: z.strictObject({ kind: text.optional(), space: text.optional().describe('With its sub-spaces'), ...paging }),
    output: (view) => view.page(view.entity),
  },
  'entities.get': {
    ...ofEntity,
    summary: 'Read an entity, with the revision that the kref names or else its newest',
    route: 'GET /api/v1/entities/:kref',
    output: (view) => view.entityDetails,
  },
  'entities.revisions': {
    ...ofEntity,
    summary: "List an entity's revisions, newest first",
    route: 'GET /api/v1/entities/:kref/revisions',
    query: z.strictObject(paging),
    output: (view) => view.page(view.revision),
  },
  'entities.artifact': {
    ...ofEntity,
    summary: 'Download the artifact of the revision that the kref names, or else of the newest',
    route: 'GET /api/v1/entities/:kref/artifact',
    output: 'bytes',
  },
} satisfies Group;
