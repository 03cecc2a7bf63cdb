import { type Installation, Problem, readBody, signInByToken, signOut } from '@stepwell/app';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { CONSOLE_HEADER } from './auth.ts';
import { addCompanySignIn, BEGIN } from './company/routes.ts';
import { refusalCookie, signInCookie, unpack } from './cookies.ts';
import { carryRefusal, pageOf } from './landing.ts';

const credentials = z.strictObject({ token: z.string() });

/** The ways into the console, and the way out. */
export function addSession(app: FastifyInstance, installation: Installation, ownToken: string): void {
  const { db, publicUrl } = installation.engine;
  const { company, lifetimeMs } = installation.workspace.settings.signIn;
  const [cookie, refusal] = [signInCookie(publicUrl), refusalCookie(publicUrl)];
  const signIn = async (token: string, reply: FastifyReply): Promise<void> =>
    cookie.set(reply, await signInByToken(installation, ownToken, token), lifetimeMs);
  const fromConsole = {
    bodyLimit: 4096,
    async onRequest({ headers }: FastifyRequest): Promise<void> {
      if (!(CONSOLE_HEADER in headers)) throw new Problem('refused', 'Only the console may ask this.', { status: 403 });
    },
  };

  if (company) addCompanySignIn(app, installation, company);
  app.get('/sign-in/page', fromConsole, async (request, reply) => {
    const reason = unpack(refusal.read(request));
    if (reason) refusal.clear(reply);
    // The sign-in must begin at the host to which the provider will send the browser back, or its cookie is not there.
    return { company: company && { url: publicUrl + BEGIN, host: new URL(company.issuer).host }, refusal: reason };
  });
  app.get<{ Querystring: { token?: unknown; to?: unknown } }>('/sign-in', async ({ query: { token, to } }, reply) => {
    if (token)
      await signIn(String(token), reply).catch((error) =>
        carryRefusal(installation.engine, reply, error, 'This link does not sign you in. '),
      );
    return reply.redirect(pageOf(to), 303);
  });
  app.post<{ Body: Buffer | undefined }>('/sign-in', fromConsole, async ({ body }, reply) => {
    await signIn(readBody(credentials, body).token, reply);
    return {};
  });
  app.post('/sign-out', fromConsole, async (request, reply) => {
    const secret = cookie.read(request);
    if (secret) await signOut(db, secret);
    cookie.clear(reply);
    return {};
  });
}
