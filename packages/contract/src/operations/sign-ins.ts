import { z } from 'zod';
import { cursor, limit, name, text } from '../fields.ts';
import type { Group } from '../operation.ts';

const ended = () => z.object({ revoked: z.int().describe('How many sign-ins have ended') });

export const SIGN_INS = {
  'signIns.list': {
    summary: 'List who is signed in to the console, newest first',
    role: 'admin',
    route: 'GET /api/v1/sign-ins',
    query: z.strictObject({ cursor: cursor(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/), limit }),
    output: (view) =>
      view.page(
        z.object({
          id: z.string(),
          name: z.string().describe('A token\'s name, or "user:" and a person\'s'),
          groups: z.array(z.string()).describe("A person's groups, as the provider gave them at the sign-in"),
          createdAt: view.time,
          expiresAt: view.time,
        }),
      ),
  },
  'signIns.revoke': {
    summary: 'End one sign-in to the console',
    role: 'admin',
    route: 'DELETE /api/v1/sign-ins/:id',
    isSentOnce: true,
    params: z.object({ id: text }),
    output: ended,
    errors: ['not_found'],
  },
  'signIns.revokePerson': {
    summary: "End all of a person's sign-ins to the console",
    role: 'admin',
    route: 'DELETE /api/v1/sign-ins',
    isSentOnce: true,
    query: z.strictObject({ person: name.describe('The name, with or without "user:" before it') }),
    output: ended,
    errors: ['not_found'],
  },
} satisfies Group;
