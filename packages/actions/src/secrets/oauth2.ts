import { randomUUID } from 'node:crypto';
import { DEFAULT_LIMITS, shorten, type ValueMap } from '@stepwell/expressions';
import { isTokenUrl, TOKEN_URL } from '@stepwell/language';
import { z } from 'zod';
import { type ActionError, permanentError } from '../errors.ts';
import type { SendHttp } from '../http/actions.ts';

const TIMEOUT_MS = 30_000;
const LIMITS = { ...DEFAULT_LIMITS, valueBytes: 256 * 1024 };
/** For a server that does not say. */
const DEFAULT_LIFETIME_SECONDS = 300;

export interface Client {
  readonly tokenUrl: string;
  readonly clientId: string;
  readonly clientSecret: string;
  readonly scope?: string;
  readonly audience?: string;
}

export interface Grant {
  readonly token: string;
  readonly lifetimeMs: number;
  /** The server took the credentials in the body, and not as Basic authorisation. */
  readonly usesBody: boolean;
}

const GRANTED = z.object({
  access_token: z.string().regex(/^[ -~]+$/),
  expires_in: z.coerce.number().positive().catch(DEFAULT_LIFETIME_SECONDS),
});
const REFUSED = z.object({ error: z.string(), error_description: z.string().optional().catch(undefined) });

export const formEncode = (text: string): string => String(new URLSearchParams({ '': text })).slice(1);

const refusal = (message: string): ActionError => permanentError('oauth2', message);

/** The client credentials grant of RFC 6749, section 4.4. If one way to authenticate is refused, it tries the other. */
export async function requestToken(send: SendHttp, client: Client, prefersBody: boolean): Promise<Grant> {
  if (!isTokenUrl(client.tokenUrl)) throw refusal(`"tokenUrl" must be ${TOKEN_URL}`);
  const reasons = new Set<string>();
  for (const usesBody of [prefersBody, !prefersBody]) {
    const { status, json } = await post(send, client, usesBody);
    if (status < 300) {
      const { data } = GRANTED.safeParse(json);
      if (!data) throw refusal('the token endpoint answered without an access_token');
      return { token: data.access_token, lifetimeMs: data.expires_in * 1000, usesBody };
    }
    if (status < 400) throw refusal(`the token endpoint redirects (${status}): set "tokenUrl" to its final address`);
    const { error, error_description: description } = REFUSED.safeParse(json).data ?? {};
    const advice = error === 'invalid_client' && '(check "clientId" and "clientSecret")';
    reasons.add([status, error, description && shorten(description, 200), advice].filter(Boolean).join(' '));
    if (status > 403 || error === 'invalid_scope') break;
  }
  throw refusal(`the token endpoint answered ${[...reasons].join(', then ')}`);
}

async function post(send: SendHttp, client: Client, usesBody: boolean): Promise<{ status: number; json: unknown }> {
  const { tokenUrl, clientId, clientSecret, scope = null, audience = null } = client;
  const form = new Map(Object.entries({ grant_type: 'client_credentials', scope, audience }));
  const headers = new Map([['accept', 'application/json']]);
  if (usesBody) form.set('client_id', clientId).set('client_secret', clientSecret);
  else headers.set('authorization', `Basic ${btoa(`${formEncode(clientId)}:${formEncode(clientSecret)}`)}`);

  const request = { method: 'POST', url: new URL(tokenUrl), form, headers, timeout: TIMEOUT_MS };
  // Many steps may wait for this request, so the signal of none of them ends it.
  const context = { signal: new AbortController().signal, idempotencyKey: randomUUID(), limits: LIMITS };
  const response = (await send({ ...request, raiseForStatus: false, followsRedirects: false }, context)) as ValueMap;
  const status = Number(response.get('status'));
  try {
    return { status, json: JSON.parse(String(response.get('body'))) };
  } catch {
    // The body is not JSON, as on a proxy's error page. The caller reports the status.
    return { status, json: undefined };
  }
}
