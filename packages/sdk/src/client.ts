import { ROUTES, type Signatures } from '@stepwell/contract/routes';
import { StepwellError } from './errors.ts';
import { parseExact, stringifyExact } from './json.ts';

export type OperationName = keyof Signatures;
export type Input<Name extends OperationName> = Signatures[Name]['input'];
export type Output<Name extends OperationName> = Signatures[Name]['output'];

/** The operations that give a list, and the type of its rows. */
export type ListName = {
  [Name in OperationName]: Output<Name> extends { data: readonly unknown[] } ? Name : never;
}[OperationName];
export type Row<Name extends OperationName> = Output<Name> extends { data: readonly (infer One)[] } ? One : never;

export interface CallOptions {
  /** Stops the call, and never the run. */
  readonly signal?: AbortSignal;
  /** Makes the call count once across restarts of your program too. Its own retries count once without it. */
  readonly idempotencyKey?: string;
}

/** Gives a file's bytes, anew for each try of a call. */
export type OpenBytes = () => AsyncIterable<Uint8Array>;

/** A call in the form that it has over HTTP. Every transport carries this form, so all callers meet the same checks. */
export interface Request<Body = string | Blob | OpenBytes> {
  readonly operation: OperationName;
  readonly params: Readonly<Record<string, string>>;
  /** A list stands for a name that is repeated. */
  readonly query: Readonly<Record<string, string | readonly string[]>>;
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly body?: Body;
  readonly signal?: AbortSignal;
}

/** Gives an answer's JSON as text, or else its bytes. It throws a refusal as a StepwellError. */
export type Transport<Body = string | Blob | OpenBytes> = (
  request: Request<Body>,
) => Promise<string | AsyncIterable<Uint8Array>>;

/** A browser has no `crypto.randomUUID` on a page that came without TLS. */
const newKey = (): string =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(16).padStart(8, '0')).join('');

export function toRequest<Name extends OperationName>(
  operation: Name,
  input: Input<Name>,
  { signal, idempotencyKey }: CallOptions = {},
): Request {
  if (!Object.hasOwn(ROUTES, operation)) throw new TypeError(`There is no operation "${operation}".`);
  const route = ROUTES[operation];
  const { payload = null, ...given } = { ...input } as Record<string, unknown>;
  const entries = Object.entries(given).filter(([, value]) => value !== undefined && value !== null);
  const partOf = (name: string): string =>
    route.params.includes(name) ? 'params' : route.body === 'fields' && !route.query.includes(name) ? 'body' : 'query';
  const pick = (part: string) => entries.filter(([name]) => partOf(name) === part);
  const params = Object.fromEntries(pick('params').map(([name, value]) => [name, String(value)]));
  const query = Object.fromEntries(
    pick('query').map(([name, value]) => [name, Array.isArray(value) ? value.map(String) : String(value)]),
  );

  const headers: Record<string, string> = {};
  if (route.method !== 'GET') headers['idempotency-key'] = encodeURI((idempotencyKey ?? newKey()).toWellFormed());
  const request = { operation, params, query, headers, signal };
  if (route.body === undefined) return request;
  if (typeof payload === 'function') return { ...request, body: payload as OpenBytes };
  if (route.body === 'bytes' || route.body === 'stream') {
    const { type, size } = payload as Blob;
    Object.assign(headers, { 'content-length': String(size) }, type && { 'content-type': type });
    return { ...request, body: payload as Blob };
  }
  headers['content-type'] = 'application/json';
  return { ...request, body: stringifyExact(route.body === 'json' ? payload : Object.fromEntries(pick('body'))) };
}

/** The path and the query of a request's URL. */
export function urlOf({ operation, params, query }: Request): string {
  const { url } = ROUTES[operation];
  if (!url)
    throw new StepwellError(
      `${operation} needs the database itself, and is not served over HTTP.`,
      400,
      'invalid_request',
    );
  const path = url.replace(/:(\w+)/g, (_, name: string) => {
    // A URL drops such a segment, which would make this a call of another operation.
    const segment = params[name] ?? '';
    if (['', '.', '..'].includes(segment))
      throw new StepwellError(`There is no ${name} "${segment}".`, 404, 'not_found');
    return encodeURIComponent(segment.toWellFormed());
  });
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs as [string, string][])}` : path;
}

/** Calls every operation by its name. The names are the `operationId`s of `/api/v1/openapi.json`. */
export class Client {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async call<Name extends OperationName>(name: Name, input: Input<Name>, options?: CallOptions): Promise<Output<Name>> {
    const answer = await this.#transport(toRequest(name, input, options));
    return (typeof answer === 'string' ? parseExact(answer) : answer) as Output<Name>;
  }

  /** The answer's JSON as text, in which every key keeps its place and every number its digits. */
  async json<Name extends OperationName>(name: Name, input: Input<Name>, options?: CallOptions): Promise<string> {
    return (await this.#transport(toRequest(name, input, options))) as string;
  }

  /** Every row of a list, read a page at a time. */
  async *list<Name extends ListName>(
    name: Name,
    input: Input<Name>,
    options?: CallOptions,
  ): AsyncGenerator<Row<Name>, void> {
    for (let from = {}; ; ) {
      const { data, next } = (await this.call(name, { ...input, ...from }, options)) as {
        data: unknown;
        next?: unknown;
      };
      yield* data as Row<Name>[];
      if (typeof next !== 'string') return;
      from = { cursor: next };
    }
  }
}
