import { z } from 'zod';
import { cursor, limit, name, span, text, zone } from '../fields.ts';
import type { Group } from '../operation.ts';
import { AUDIT_ACTIONS, ROLES } from '../vocabulary.ts';

const role = z.enum(ROLES);
const holder = z.strictObject({ name, role });
const workflows = z.array(name).min(1).max(100).describe('Globs of the only workflows that it reaches');
const stored = (time: z.ZodType<string>) =>
  holder.extend({ workflows: workflows.nullable(), expiresAt: time.nullable() });

export const ACCESS = {
  'tokens.me': {
    summary: "Give the caller's name and its strongest role, and for which workflows it has which role",
    role: 'read',
    scope: 'harmless',
    route: 'GET /api/v1/me',
    output: () => holder.extend({ grants: z.array(z.object({ role, workflows: workflows.nullable() })) }),
  },
  'tokens.list': {
    summary: 'List the tokens, without their values',
    role: 'admin',
    route: 'GET /api/v1/tokens',
    output: (view) => view.page(stored(view.time).extend({ createdAt: view.time })),
  },
  'tokens.create': {
    summary: 'Make a token, which is shown once. It replaces one of the same name',
    role: 'admin',
    route: 'POST /api/v1/tokens',
    isSentOnce: true,
    body: holder.extend({
      workflows: workflows.optional(),
      expires: name.optional().describe('When it stops working: a duration such as 90d, a time, or its last date'),
      zone,
      replace: z.boolean().optional().describe('With false, it is refused if a token has this name'),
    }),
    output: (view) => stored(view.time).extend({ token: z.string() }),
    statuses: [201],
  },
  'tokens.revoke': {
    summary: 'Revoke a token',
    role: 'admin',
    route: 'DELETE /api/v1/tokens/:name',
    isSentOnce: true,
    params: z.object({ name }),
    query: z.strictObject({
      createdAt: z.iso.datetime().optional().describe('As listed. It is refused if another token has the name now'),
    }),
    output: () => z.object({ name }),
    errors: ['not_found', 'refused'],
  },
  'audit.list': {
    summary:
      'List who did what, newest first. What belongs to no workflow is listed only for its actor and for an unlimited admin',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/audit',
    query: z.strictObject({
      ...{ actor: text.optional(), action: z.enum(AUDIT_ACTIONS).optional(), workflow: name.optional() },
      subject: text.optional().describe("A run's id, or the name of whatever else was acted on"),
      ...{ ...span, zone, cursor: cursor(/^\d{1,15}$/), limit },
    }),
    output: (view) => view.page(view.auditEntry),
  },
} satisfies Group;
