import type { EntityView, RevisionView } from '@stepwell/app';
import { z } from 'zod';
import { asDownload } from '../download.ts';
import { Answer, page, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';

const metadata = z.record(z.string(), z.string());
const ofEntity = z.object({ kref: schema.text.describe('A kref, URL-encoded') });

const entity = z.object({
  id: z.int(),
  kref: z.string(),
  space: z.string(),
  name: z.string(),
  kind: z.string(),
  revisions: z.int(),
  createdAt: schema.time,
  updatedAt: schema.time,
  deprecatedAt: schema.time.nullable(),
}) satisfies z.ZodType<EntityView>;

const revision = z.object({
  kref: z.string(),
  number: z.int(),
  tags: z.array(z.string()),
  run: z.string(),
  createdAt: schema.time,
  artifact: z.object({ kref: z.string(), name: z.string(), bytes: z.int() }),
}) satisfies z.ZodType<RevisionView>;

export const ENTITY_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    url: '/api/v1/entities',
    summary: 'List entities, newest first',
    role: 'read',
    query: z.strictObject({ kind: schema.text.optional(), space: schema.text.optional(), ...schema.paging }),
    answers: { 200: schema.pageOf(entity) },
    handle: async ({ client, query: { cursor = null, limit, ...filter } }) =>
      page(await client.entities.list(filter, cursor, limit + 1), limit, ({ id }) => id),
  }),
  route({
    method: 'GET',
    url: '/api/v1/entities/:kref',
    summary: 'Read an entity, with the revision that the kref names or else its newest',
    role: 'read',
    params: ofEntity,
    answers: {
      200: entity.extend({
        deprecationReason: z.string().nullable(),
        metadata,
        revision: revision.extend({ metadata, artifactMetadata: metadata }),
      }),
    },
    handle: ({ client, params }) => client.entities.get(params.kref),
  }),
  route({
    method: 'GET',
    url: '/api/v1/entities/:kref/revisions',
    summary: "List an entity's revisions, newest first",
    role: 'read',
    params: ofEntity,
    query: z.strictObject(schema.paging),
    answers: { 200: schema.pageOf(revision) },
    handle: async ({ client, params, query: { cursor = null, limit } }) =>
      page(await client.entities.revisions(params.kref, cursor, limit + 1), limit, ({ number }) => number),
  }),
  route({
    method: 'GET',
    url: '/api/v1/entities/:kref/artifact',
    summary: 'Download the artifact of the revision that the kref names, or else of the newest',
    role: 'read',
    params: ofEntity,
    answers: { 200: z.string().meta({ format: 'binary' }) },
    async handle({ client, params }) {
      const { name, base64 } = await client.entities.artifact(params.kref);
      return new Answer(200, Buffer.from(base64, 'base64'), asDownload(name));
    },
  }),
];
