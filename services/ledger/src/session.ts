import { identify, Problem, readBody } from '@stepwell/app';
import type { Engine } from '@stepwell/engine';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { CONSOLE_HEADER, COOKIE } from './auth.ts';

const credentials = z.strictObject({ token: z.string() });

/** The console's sign-in. The cookie is the token itself, so it ends when the token is revoked. */
export function addSession(app: FastifyInstance, engine: Engine, ownToken: string): void {
  const flags = `Path=/; HttpOnly; SameSite=Strict${engine.publicUrl.startsWith('https:') ? '; Secure' : ''}`;
  const signIn = async (token: string, reply: FastifyReply): Promise<void> => {
    await identify(engine.db, ownToken, token);
    reply.header('set-cookie', `${COOKIE}=${Buffer.from(token).toString('base64url')}; ${flags}`);
  };
  const fromConsole = {
    bodyLimit: 4096,
    async onRequest({ headers }: FastifyRequest): Promise<void> {
      if (!(CONSOLE_HEADER in headers)) throw new Problem('refused', 'Only the console may ask this.', { status: 403 });
    },
  };

  app.get<{ Querystring: { token?: unknown } }>('/sign-in', async ({ query }, reply) => {
    // A link that has expired leads to the form.
    await signIn(String(query.token ?? ''), reply).catch((error) => {
      if (!(error instanceof Problem)) throw error;
    });
    return reply.redirect('/console/runs', 303);
  });
  app.post<{ Body: Buffer | undefined }>('/sign-in', fromConsole, async ({ body }, reply) => {
    await signIn(readBody(credentials, body).token, reply);
    return {};
  });
  app.post('/sign-out', fromConsole, (_, reply) =>
    reply.header('set-cookie', `${COOKIE}=; Max-Age=0; ${flags}`).send({}),
  );
}
