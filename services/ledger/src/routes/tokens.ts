import { TOKEN_ROLES } from '@stepwell/store';
import { z } from 'zod';
import { Answer, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';

const holder = z.strictObject({ name: schema.name, role: z.enum(TOKEN_ROLES) });

export const TOKEN_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    url: '/api/v1/me',
    summary: "Give the name and the role of the caller's token",
    role: 'read',
    answers: { 200: holder },
    handle: async ({ asker, role }) => ({ name: asker.actor, role }),
  }),
  route({
    method: 'GET',
    url: '/api/v1/tokens',
    summary: 'List the names and roles of the tokens',
    role: 'admin',
    answers: { 200: schema.pageOf(holder.extend({ createdAt: z.iso.datetime() })) },
    handle: async ({ client }) => ({ data: await client.tokens.list(), next: null }),
  }),
  route({
    method: 'POST',
    url: '/api/v1/tokens',
    summary: 'Make a token, which is shown once. It replaces one of the same name',
    role: 'admin',
    body: holder,
    answers: { 201: holder.extend({ token: z.string() }) },
    handle: async ({ client, body }) =>
      new Answer(201, JSON.stringify({ ...body, token: await client.tokens.create(body.name, body.role) })),
  }),
  route({
    method: 'DELETE',
    url: '/api/v1/tokens/:name',
    summary: 'Revoke a token',
    role: 'admin',
    params: holder.pick({ name: true }),
    answers: { 200: holder.pick({ name: true }) },
    handle: ({ client, params }) => client.tokens.revoke(params.name).then(() => params),
  }),
];
