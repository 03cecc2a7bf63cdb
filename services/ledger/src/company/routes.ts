// The company sign-in's two stops. What lies between them is in a cookie, so any service of a fleet can serve either.
import { type Company, type Installation, Problem, signInPerson } from '@stepwell/app';
import type { FastifyInstance } from 'fastify';
import { Cookie, pack, signInCookie, unpack } from '../cookies.ts';
import { carryRefusal, pageOf } from '../landing.ts';
import type { Provider } from './provider.ts';

export const BEGIN = '/sign-in/company';
const CALLBACK = '/sign-in/callback';
const ATTEMPT_MINUTES = 10;

export function addCompanySignIn(app: FastifyInstance, installation: Installation, company: Company): void {
  const { engine, workspace } = installation;
  const { publicUrl } = engine;
  // The provider is another site, and a browser that comes back from there sends no Strict cookie.
  const attempt = new Cookie(publicUrl, 'stepwell_attempt', 'Lax');
  let loading: Promise<Provider> | undefined;
  const provider = (): Promise<Provider> => {
    loading ??= import('./provider.ts').then(({ Provider }) => new Provider(company, publicUrl + CALLBACK, engine.log));
    return loading;
  };

  app.get<{ Querystring: { to?: unknown } }>(BEGIN, async ({ query }, reply) => {
    const page = pageOf(query.to);
    try {
      const { url, state, nonce, verifier } = await (await provider()).begin();
      attempt.set(reply, pack([state, nonce, verifier, page].join(' ')), ATTEMPT_MINUTES * 60_000);
      return reply.redirect(url, 303);
    } catch (error) {
      carryRefusal(engine, reply, error);
      return reply.redirect(page, 303);
    }
  });

  app.get<{ Querystring: { state?: unknown } }>(CALLBACK, async (request, reply) => {
    const [state, nonce, verifier, page] = unpack(attempt.read(request)).split(' ');
    try {
      if (!state || !nonce || !verifier || state !== request.query.state) {
        const causes = `was begun in another browser, was begun again in another tab, or took over ${ATTEMPT_MINUTES} minutes`;
        throw new Problem('token_invalid', `This sign-in ${causes}. Try again.`);
      }
      attempt.clear(reply);
      const { search } = new URL(request.url, publicUrl);
      const verdict = await (await provider()).finish(search, { state, nonce, verifier });
      const secret = await signInPerson(installation, company, verdict);
      signInCookie(publicUrl).set(reply, secret, workspace.settings.signIn.lifetimeMs);
    } catch (error) {
      carryRefusal(engine, reply, error);
    }
    return reply.redirect(pageOf(page), 303);
  });
}
