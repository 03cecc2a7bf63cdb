// Where a request carries its token.
import type { IncomingHttpHeaders } from 'node:http';

export const COOKIE = 'stepwell_token';
export const CONSOLE_HEADER = 'x-stepwell-console';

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
