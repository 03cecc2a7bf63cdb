import { unescape as percentDecode } from 'node:querystring';

/** Any other header may be a credential, and stays with the origin that it was written for. */
export const FOR_ANY_ORIGIN = /^(accept(-.*)?|content-type|idempotency-key|range|traceparent|user-agent)$/i;

/** The header for a user and a password in the URL. */
export function basicAuthorization({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString('base64')}`;
}
