// Where a request carries its token or its sign-in.
import type { IncomingHttpHeaders } from 'node:http';
import { type Caller, type Installation, identify, identifySignIn } from '@stepwell/app';
import type { FastifyRequest } from 'fastify';
import { signInCookie } from './cookies.ts';

export const CONSOLE_HEADER = 'x-stepwell-console';

export function bearerOf({ authorization = '' }: IncomingHttpHeaders): string | undefined {
  return /^Bearer +(\S+)$/i.exec(authorization)?.[1];
}

/**
 * SameSite keeps the cookie from other sites, but not from another port of this host. So a change needs the console's
 * header too, which a browser lets no other origin send, and a read that the browser says is another origin's gets nothing.
 */
function isConsoles({ method, headers }: FastifyRequest): boolean {
  const site = headers['sec-fetch-site'] ?? 'none';
  return CONSOLE_HEADER in headers || (method === 'GET' && (site === 'none' || site === 'same-origin'));
}

export function callerOf(installation: Installation, ownToken: string, request: FastifyRequest): Promise<Caller> {
  const { db, publicUrl } = installation.engine;
  const token = bearerOf(request.headers);
  const secret = !token && isConsoles(request) && signInCookie(publicUrl).read(request);
  return secret ? identifySignIn(installation, ownToken, secret) : identify(db, ownToken, token);
}
