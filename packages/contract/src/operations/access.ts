import { z } from 'zod';
import { name } from '../fields.ts';
import type { Group } from '../operation.ts';
import { ROLES } from '../vocabulary.ts';

const holder = z.strictObject({ name, role: z.enum(ROLES) });

export const ACCESS = {
  'tokens.me': {
    summary: "Give the name and the role of the caller's token",
    role: 'read',
    route: 'GET /api/v1/me',
    output: () => holder,
  },
  'tokens.list': {
    summary: 'List the names and roles of the tokens',
    role: 'admin',
    route: 'GET /api/v1/tokens',
    output: (view) => view.page(holder.extend({ createdAt: view.time })),
  },
  'tokens.create': {
    summary: 'Make a token, which is shown once. It replaces one of the same name',
    role: 'admin',
    route: 'POST /api/v1/tokens',
    isSentOnce: true,
    body: holder,
    output: () => holder.extend({ token: z.string() }),
    statuses: [201],
  },
  'tokens.revoke': {
    summary: 'Revoke a token',
    role: 'admin',
    route: 'DELETE /api/v1/tokens/:name',
    isSentOnce: true,
    params: z.object({ name }),
    output: () => z.object({ name }),
    errors: ['not_found'],
  },
} satisfies Group;
