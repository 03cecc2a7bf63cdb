import { Readable } from 'node:stream';
import { fromPlain, shorten, type Value, ValueError } from '@stepwell/expressions';
import { isRetryableStatus } from '@stepwell/machine';
import { Client, type Dispatcher, errors } from 'undici';
import { ActionError, invalidArguments, messageOf, permanentError, timedOut } from '../errors.ts';
import { checkCharset } from '../files/charset.ts';
import type { FileStore } from '../files/store.ts';
import { unlessAborted, withTimeout } from '../timeout.ts';
import { isLinkLocal } from './addresses.ts';
import type { HttpArguments, HttpContext } from './arguments.ts';
import { type HttpRequest, redirected, toRequest } from './request.ts';
import { readBody, readExcerpt, retryAfterMs } from './response.ts';
import { Router } from './router.ts';

export const DEFAULT_TIMEOUT_MS = 60_000;
const MAX_REDIRECTS = 10;

/** Credentials and the query stay out of messages. */
const labelOf = ({ method, url }: HttpArguments): string => `${method} ${url.origin}${shorten(url.pathname, 200)}`;

/** Throws what `send` would before it connects. undici checks a request first, so it is given no way to connect. */
export async function checkRequest(args: HttpArguments, context: HttpContext): Promise<null> {
  const passed = new Error();
  const unconnected = new Client(args.url.origin, { connect: (_options, done) => done(passed, null) });
  await unconnected.request({ ...toRequest(args, context), body: null }).catch((error) => {
    if (error !== passed) throw explain(error, labelOf(args));
  });
  return null;
}

export class HttpClient {
  readonly #dispatcher: Dispatcher;

  constructor(isRefused: (address: string) => boolean = isLinkLocal, dispatcher?: Dispatcher) {
    this.#dispatcher = dispatcher ?? new Router(isRefused);
  }

  async send(args: HttpArguments, context: HttpContext): Promise<Value> {
    const label = labelOf(args);
    const timeoutMs = args.timeout ?? (context.timeoutMs === undefined ? DEFAULT_TIMEOUT_MS : undefined);
    const expired = () => timedOut(label, timeoutMs ?? 0);
    try {
      return await withTimeout(context.signal, timeoutMs, expired, (signal) =>
        this.#exchange(args, { ...context, signal }, label),
      );
    } catch (error) {
      throw explain(error, label);
    }
  }

  async #exchange(args: HttpArguments, context: HttpContext, label: string): Promise<Value> {
    const charset = args.charset && checkCharset(args.charset);
    const { request, response } = await this.#follow(toRequest(args, context), args, context);
    const { statusCode: status, statusText, headers } = response;
    context.onAnswer?.(request.origin, request.path);
    const failure = (said: string, fallback?: Value): ActionError => {
      const excerpt = shorten(shorten(said, 2000).replace(/\s+/g, ' ').trim(), 200);
      const message = `${label} answered ${`${status} ${statusText}`.trim()}${excerpt && `: ${excerpt}`}`;
      return new ActionError(
        { code: 'http', message, status, retryAfterMs: retryAfterMs(headers['retry-after']) },
        fallback,
      );
    };
    try {
      if (status >= 400 && (args.raiseForStatus ?? true)) throw failure(await readExcerpt(response));
      const isRetried = isRetryableStatus(status);
      const body = await readBody(response, { ...args, charset }, request.path, context).catch((error) => {
        throw isRetried && !context.signal.aborted ? failure('') : error;
      });
      const result = fromPlain({ status, statusCode: status, headers, body });
      if (isRetried) throw failure(typeof body === 'string' ? body : '', result);
      return result;
    } finally {
      discard(response);
    }
  }

  /** undici's own redirects take a POST that leads back to its page for a loop, and pass API keys on to other hosts. */
  async #follow(first: HttpRequest, { followsRedirects = true, isSealed }: HttpArguments, context: HttpContext) {
    for (let request = first, count = 0; count <= MAX_REDIRECTS; count += 1) {
      const { signal } = context;
      const sent = this.#dispatcher.request({ ...(await withBytes(request, context)), signal });
      // undici heeds a signal only once it has a connection, for which a proxy may keep it waiting.
      const response = await unlessAborted(sent, signal);
      const next = followsRedirects ? redirected(request, response.statusCode, response.headers.location) : undefined;
      if (!next) return { request, response };
      await response.body.dump();
      if (isSealed && next.body && next.origin !== first.origin) {
        const message = `the request was redirected to ${next.origin}, and holds a secret that only ${first.origin} may get`;
        throw permanentError('refused_address', message);
      }
      request = next;
    }
    throw new Error(`it was redirected more than ${MAX_REDIRECTS} times`);
  }
}

/** Ends a response that has not been read to its end. */
function discard({ body }: Dispatcher.ResponseData): void {
  // Destroying the body raises an abort error, which is what we asked for.
  if (!body.readableEnded) body.on('error', () => {}).destroy();
}

/** A file that is not stored is found out before anything is sent. */
async function withBytes({ body, ...request }: HttpRequest, { files, signal }: HttpContext) {
  const parts = body?.parts ?? [];
  if (!files || parts.every((part) => part instanceof Uint8Array))
    return { ...request, body: body && Buffer.concat(parts as Uint8Array[]) };
  for (const part of parts) if (!(part instanceof Uint8Array)) for await (const _ of files.read(part, signal)) break;
  const length = parts.reduce((sum, part) => sum + (part instanceof Uint8Array ? part.length : part.size), 0);
  async function* bytes(store: FileStore): AsyncGenerator<Uint8Array> {
    for (const part of parts) yield* part instanceof Uint8Array ? [part] : store.read(part, signal);
  }
  const headers = { ...request.headers, 'content-length': String(length) };
  return { ...request, headers, body: Readable.from(bytes(files), { objectMode: false }) };
}

function explain(error: unknown, label: string): unknown {
  if (!(error instanceof Error) || error instanceof ActionError || error instanceof ValueError) return error;
  if (error instanceof errors.InvalidArgumentError || error instanceof errors.NotSupportedError) {
    return invalidArguments(`${label} cannot be sent: ${error.message}`);
  }
  return new ActionError({ code: 'network', message: `${label} failed: ${messageOf(error)}` });
}
