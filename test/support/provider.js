// A real OpenID Connect provider on loopback. It is named localhost, which to a browser is another site than 127.0.0.1.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';

export const CLIENT = { id: 'stepwell', secret: 'made-up-client-secret' };
const FORM = '<!doctype html><form method="post"><input name="login" aria-label="Login"><button>Go on</button></form>';

/** `accounts` has the claims of each login. Any other login is denied. While `isDown`, it answers 503. */
export async function startProvider(accounts, redirectUri) {
  const server = http.createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://localhost:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: CLIENT.id, client_secret: CLIENT.secret, redirect_uris: [redirectUri] }],
    claims: { openid: ['sub'], email: ['email', 'email_verified'], profile: ['name'], groups: ['groups'] },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
    pkce: { required: () => true },
    jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['made-up-cookie-key'] },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    // Its own pages load a font from another host.
    features: { devInteractions: { enabled: false } },
    renderError(context, { error }) {
      context.body = error;
    },
  });

  async function interact(request, response) {
    if (request.method === 'GET') return response.setHeader('content-type', 'text/html').end(FORM);
    const accountId = new URLSearchParams(await text(request)).get('login');
    const denial = { error: 'access_denied', error_description: 'No such account' };
    if (!accounts[accountId]) return provider.interactionFinished(request, response, denial);
    const grant = new provider.Grant({ accountId, clientId: CLIENT.id });
    grant.addOIDCScope((await provider.interactionDetails(request, response)).params.scope);
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }

  const started = { issuer, isDown: false, close: () => server.close().closeAllConnections() };
  const answer = provider.callback();
  server.on('request', (request, response) => {
    if (started.isDown) response.writeHead(503).end();
    else void (request.url.startsWith('/interaction/') ? interact : answer)(request, response);
  });
  return started;
}

/** Keeps cookies as a browser does, by host, and follows no redirect by itself. */
export class Visitor {
  #jars = { localhost: new Map(), '127.0.0.1': new Map() };
  cookies = this.#jars['127.0.0.1'];

  async fetch(url, init = {}) {
    const jar = this.#jars[new URL(url).hostname];
    const headers = { cookie: [...jar].map((pair) => pair.join('=')).join('; '), 'x-stepwell-console': '1' };
    const response = await fetch(url, { ...init, headers, redirect: 'manual' });
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line);
      if (value) jar.set(name, value);
      else jar.delete(name);
    }
    const body = await response.text();
    const json = response.headers.get('content-type')?.includes('json') ? JSON.parse(body) : undefined;
    const location = response.headers.get('location');
    return { status: response.status, json, location: location && new URL(location, url).href };
  }

  /** Goes from the provider's first address through its form, and gives the address to which it sends the browser back. */
  async logIn(authorizationUrl, login) {
    const form = (await this.fetch(authorizationUrl)).location;
    const resume = (await this.fetch(form, { method: 'POST', body: `login=${login}` })).location;
    return (await this.fetch(resume)).location;
  }
}
