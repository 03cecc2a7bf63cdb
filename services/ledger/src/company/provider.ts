// Speaks OpenID Connect to the company's provider: the code flow, with PKCE, a state and a nonce.
import { type Company, isComplete, judge, Problem, type Verdict } from '@stepwell/app';
import type { Log } from '@stepwell/engine';
import * as oidc from 'openid-client';

const TIMEOUT_SECONDS = 10;

interface Checks {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
}

/** A provider that lists no methods takes the secret in a header. */
function authenticate(secret: string | undefined): oidc.ClientAuth {
  if (!secret) return oidc.None();
  return (server, ...rest) => {
    const takesPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    return (takesPost ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(secret)(server, ...rest);
  };
}

async function discover({ issuer, clientId, clientSecret }: Company): Promise<oidc.Configuration> {
  const url = new URL(issuer);
  // The settings allow plain http only on loopback.
  const execute = url.protocol === 'http:' ? [oidc.allowInsecureRequests] : [];
  const options = { execute, timeout: TIMEOUT_SECONDS };
  const config = await oidc.discovery(url, clientId, undefined, authenticate(clientSecret), options);
  const { authorization_endpoint, token_endpoint, userinfo_endpoint } = config.serverMetadata();
  const exposed = [authorization_endpoint, token_endpoint, userinfo_endpoint].find(
    (endpoint) => endpoint && !endpoint.startsWith('https:') && new URL(endpoint).hostname !== url.hostname,
  );
  if (exposed) throw new Error(`it names ${exposed}, which is neither https nor on its own host`);
  return config;
}

/** The provider's own words where it has given some, and otherwise the error with its causes. */
function reasonOf(error: unknown): string {
  if (error instanceof oidc.AuthorizationResponseError || error instanceof oidc.ResponseBodyError)
    return [error.error, error.error_description].filter(Boolean).join(', ');
  if (error instanceof oidc.WWWAuthenticateChallengeError) return error.cause[0]?.parameters.error ?? error.message;
  const { message, cause, code } = error as NodeJS.ErrnoException;
  if (cause instanceof Response) return `${message} (${cause.status})`;
  return cause instanceof Error ? `${message}: ${reasonOf(cause)}` : message || String(code);
}

export class Provider {
  #discovered: Promise<oidc.Configuration> | undefined;

  constructor(
    private readonly company: Company,
    private readonly callbackUrl: string,
    private readonly log: Log,
  ) {}

  /** Gives where to send the browser, and what its return must match. */
  async begin(): Promise<Checks & { url: string }> {
    const config = await this.#config();
    const [state, nonce, verifier] = [oidc.randomState(), oidc.randomNonce(), oidc.randomPKCECodeVerifier()];
    // Some providers send groups only for a scope of that name, and others refuse a scope that they do not know.
    const usual = [
      'email',
      'profile',
      ...(config.serverMetadata().scopes_supported?.includes('groups') ? ['groups'] : []),
    ];
    const { href } = oidc.buildAuthorizationUrl(config, {
      redirect_uri: this.callbackUrl,
      scope: [...new Set(['openid', ...(this.company.scopes ?? usual)])].join(' '),
      state,
      nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    });
    return { url: href, state, nonce, verifier };
  }

  /** `search` is the query with which the browser came back. None of the provider's tokens is kept. */
  async finish(search: string, { state, nonce, verifier }: Checks): Promise<Verdict> {
    const config = await this.#config();
    try {
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await oidc.authorizationCodeGrant(config, new URL(this.callbackUrl + search), checks);
      // Expecting a nonce makes the ID token required.
      const claims = tokens.claims() as oidc.IDToken;
      const asksMore = !isComplete(this.company, claims) && config.serverMetadata().userinfo_endpoint;
      const asked = asksMore ? await oidc.fetchUserInfo(config, tokens.access_token, claims.sub) : undefined;
      return judge(this.company, claims, asked);
    } catch (error) {
      const isOurs = reasonOf(error).startsWith('invalid_client');
      const hint = isOurs ? ' An admin should check signIn.clientId and STEPWELL_SIGN_IN_CLIENT_SECRET.' : '';
      throw this.#failure('did not sign you in', error, hint);
    }
  }

  /** A failure is not remembered, so the next sign-in asks again. */
  #config(): Promise<oidc.Configuration> {
    this.#discovered ??= discover(this.company).catch((error) => {
      this.#discovered = undefined;
      throw this.#failure('cannot be used', error, ' Try again, or have an admin check signIn.issuer.');
    });
    return this.#discovered;
  }

  #failure(what: string, error: unknown, hint: string): Problem {
    // Some of the words come from the browser's query, and must not pass for a line of the log.
    const reason = reasonOf(error)
      .replace(/\p{Cc}/gu, ' ')
      .slice(0, 300)
      .replace(/\.$/, '');
    this.log('warn', `A sign-in at ${this.company.issuer} failed: ${reason}`);
    return new Problem('token_invalid', `The provider at ${this.company.issuer} ${what}: ${reason}.${hint}`);
  }
}
