import { unescape as percentDecode } from 'node:querystring';
import { encode } from '@stepwell/expressions';
import { invalidArguments } from '../action.ts';
import type { HttpArguments } from './actions.ts';

export interface HttpRequest {
  readonly origin: string;
  readonly path: string;
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body?: string;
}

/** A list repeats its name, and null leaves it out. */
function toPairs(map: HttpArguments['query']): [string, string][] {
  return [...(map ?? [])].flatMap(([name, values]) =>
    [values].flat().flatMap((value): [string, string][] => (value === null ? [] : [[name, String(value)]])),
  );
}

function toBody({ body, form }: HttpArguments): [contentType: string, body: string] | undefined {
  if (form && body !== undefined) throw invalidArguments('a request has a "body" or a "form", not both');
  if (form) return ['application/x-www-form-urlencoded', String(new URLSearchParams(toPairs(form)))];
  if (body === undefined) return undefined;
  return typeof body === 'string' ? ['text/plain; charset=utf-8', body] : ['application/json', encode(body)];
}

export function toRequest(args: HttpArguments, idempotencyKey: string): HttpRequest {
  const { url, method } = args;
  const [contentType, body] = toBody(args) ?? [];
  const headers = new Map([
    ['user-agent', 'stepwell'],
    ['idempotency-key', idempotencyKey],
  ]);
  if (contentType) headers.set('content-type', contentType);
  if (url.username || url.password) {
    const credentials = Buffer.from(percentDecode(`${url.username}:${url.password}`));
    headers.set('authorization', `Basic ${credentials.toString('base64')}`);
  }
  for (const name of args.headers?.keys() ?? []) headers.delete(name.toLowerCase());
  for (const [written, value] of toPairs(args.headers)) {
    const name = written.toLowerCase();
    headers.set(name, headers.has(name) ? `${headers.get(name)}, ${value}` : value);
  }

  const added = String(new URLSearchParams(toPairs(args.query))).replaceAll('+', '%20');
  const search = added ? `${url.search ? `${url.search}&` : '?'}${added}` : url.search;
  return { origin: url.origin, path: url.pathname + search, method, headers: Object.fromEntries(headers), body };
}
