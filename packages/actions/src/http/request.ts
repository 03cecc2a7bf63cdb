import type { HttpArguments, HttpContext } from './arguments.ts';
import { type Body, toBody, toPairs } from './body.ts';
import { basicAuthorization, FOR_ANY_ORIGIN } from './credentials.ts';

export interface HttpRequest {
  readonly origin: string;
  readonly path: string;
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body?: Body;
}

export function toRequest(args: HttpArguments, { idempotencyKey, traceparent }: HttpContext): HttpRequest {
  const { url, method } = args;
  const headers = new Map([
    ['user-agent', 'stepwell'],
    ['idempotency-key', idempotencyKey],
  ]);
  if (traceparent) headers.set('traceparent', traceparent);
  const signIn = basicAuthorization(url);
  if (signIn) headers.set('authorization', signIn);
  for (const name of args.headers?.keys() ?? []) headers.delete(name.toLowerCase());
  for (const [written, value] of toPairs(args.headers)) {
    const name = written.toLowerCase();
    headers.set(name, headers.has(name) ? `${headers.get(name)}, ${value}` : value);
  }
  const body = toBody(args, headers.get('content-type'));
  const leavesTypeOut = [...(args.headers ?? [])].some(
    ([name, value]) => /^content-type$/i.test(name) && value === null,
  );
  if (body && !leavesTypeOut) headers.set('content-type', body.type);

  const added = String(new URLSearchParams(toPairs(args.query))).replaceAll('+', '%20');
  const search = added ? `${url.search ? `${url.search}&` : '?'}${added}` : url.search;
  return { origin: url.origin, path: url.pathname + search, method, headers: Object.fromEntries(headers), body };
}

/** A header comes with one character for each byte. Browsers escape those bytes as they are, which keeps raw UTF-8 whole. */
export const escapeBytes = (header: string): string =>
  header.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);

/** The request that a redirect asks for; undefined where the response is not one. */
export function redirected(request: HttpRequest, status: number, location: unknown): HttpRequest | undefined {
  if (![301, 302, 303, 307, 308].includes(status) || typeof location !== 'string') return undefined;
  const { origin, protocol, pathname, search } = new URL(escapeBytes(location), request.origin + request.path);
  if (protocol !== 'http:' && protocol !== 'https:') throw new Error(`it was redirected to a ${protocol} address`);
  const becomesGet = status === 303 ? request.method !== 'HEAD' : status < 303 && request.method === 'POST';
  const isKept = ([name]: [string, string]): boolean =>
    (origin === request.origin || FOR_ANY_ORIGIN.test(name)) && !(becomesGet && name.startsWith('content-'));
  const next = {
    origin,
    path: pathname + search,
    headers: Object.fromEntries(Object.entries(request.headers).filter(isKept)),
  };
  return becomesGet ? { ...next, method: 'GET' } : { ...request, ...next };
}
