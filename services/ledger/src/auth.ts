import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { type Client, hashToken } from '@stepwell/app';
import type { Definition } from '@stepwell/engine';
import type { Webhook, WebhookScheme } from '@stepwell/language';
import { type Db, findToken, TOKEN_ROLES, type TokenRole } from '@stepwell/store';
import { Problem } from './problem.ts';
import { schemeOf } from './signatures.ts';

export const COOKIE = 'stepwell_token';
export const CONSOLE_HEADER = 'x-stepwell-console';

export interface Caller {
  readonly name: string;
  readonly role: TokenRole;
}

export const SENDER: Caller = { name: 'webhook', role: 'run' };

/** A webhook that a delivery may use. It has no scheme where a token admitted the delivery. */
export interface Admitted {
  readonly webhook: Webhook;
  readonly scheme?: WebhookScheme;
}

/** The webhooks whose keys have signed a delivery. */
export interface Signed {
  readonly definition: Definition;
  readonly webhooks: readonly Admitted[];
}

const isSame = (a: string, b: string): boolean => timingSafeEqual(Buffer.from(hashToken(a)), Buffer.from(hashToken(b)));

const unauthorized = (code: string, detail: string): Problem =>
  new Problem(401, code, detail, {}, { 'www-authenticate': 'Bearer' });

export function bearerOf({ authorization = '' }: IncomingHttpHeaders): string | undefined {
  return /^Bearer +(\S+)$/i.exec(authorization)?.[1];
}

/**
 * SameSite keeps the cookie from other sites, but not from another port of this host. So a change needs the console's
 * header too, which a browser lets no other origin send, and a read that the browser says is another origin's gets nothing.
 */
export function tokenOf(method: string, headers: IncomingHttpHeaders): string | undefined {
  const { cookie = '', 'sec-fetch-site': site = 'none' } = headers;
  const isOwn = CONSOLE_HEADER in headers || (method === 'GET' && (site === 'none' || site === 'same-origin'));
  const signedIn = isOwn ? new RegExp(`(?:^|; )${COOKIE}=([\\w-]+)`).exec(cookie)?.[1] : undefined;
  return bearerOf(headers) ?? (signedIn && Buffer.from(signedIn, 'base64url').toString());
}

/** `ownToken` is the service's own, which is an admin's and is not stored. */
export async function identify(db: Db, ownToken: string, token: string | undefined): Promise<Caller> {
  if (!token) throw unauthorized('token_missing', 'This needs a token: send "Authorization: Bearer …".');
  const caller = isSame(token, ownToken)
    ? ({ name: 'admin', role: 'admin' } as const)
    : await findToken(db, hashToken(token));
  if (!caller) throw unauthorized('token_invalid', 'That token is not known, or has been revoked.');
  return caller;
}

export function hasRole(held: TokenRole, needed: TokenRole): boolean {
  return TOKEN_ROLES.indexOf(held) >= TOKEN_ROLES.indexOf(needed);
}

export function requireRole(held: TokenRole, needed: TokenRole, what = 'This'): void {
  if (hasRole(held, needed)) return;
  throw new Problem(
    403,
    'token_not_authorized',
    `${what} needs a token with the role "${needed}", and this one has "${held}".`,
  );
}

/** Every failure gets one answer, so that a stranger learns nothing of the workflows. */
export async function verifyDelivery(
  client: Client,
  workflow: string,
  headers: IncomingHttpHeaders,
  body: Buffer,
): Promise<Signed> {
  const definition = await client.workflow(workflow);
  const webhooks = (definition?.program.webhooks ?? [])
    .map((webhook) => ({ webhook, scheme: schemeOf(webhook, headers, body) }))
    .filter(({ scheme }) => scheme);
  if (definition && webhooks.length > 0) return { definition, webhooks };
  throw unauthorized(
    'signature_invalid',
    'The signature does not match or is over five minutes old, or this is no workflow with a webhook whose secret is set.',
  );
}
