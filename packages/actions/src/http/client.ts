import { fromPlain, shorten, type Value, ValueError } from '@stepwell/expressions';
import { formatDuration } from '@stepwell/language';
import { isRetryableStatus } from '@stepwell/machine';
import { Agent, type Dispatcher, errors } from 'undici';
import { ActionError, invalidArguments } from '../action.ts';
import { withTimeout } from '../timeout.ts';
import type { HttpArguments, HttpContext } from './actions.ts';
import { guardedConnector, isLinkLocal, reasonOf } from './addresses.ts';
import { type HttpRequest, redirected, toRequest } from './request.ts';
import { readBody, retryAfterMs } from './response.ts';

export const DEFAULT_TIMEOUT_MS = 60_000;
const MAX_REDIRECTS = 10;

export class HttpClient {
  readonly #dispatcher: Dispatcher;

  constructor(isRefused: (address: string) => boolean = isLinkLocal, dispatcher?: Dispatcher) {
    this.#dispatcher =
      dispatcher ?? new Agent({ connect: guardedConnector(isRefused), headersTimeout: 0, bodyTimeout: 0 });
  }

  async send(args: HttpArguments, context: HttpContext): Promise<Value> {
    // Credentials and the query stay out of messages.
    const label = `${args.method} ${args.url.origin}${shorten(args.url.pathname, 200)}`;
    const timeoutMs = args.timeout ?? (context.timeoutMs === undefined ? DEFAULT_TIMEOUT_MS : undefined);
    const expired = () =>
      new ActionError({ code: 'timeout', message: `${label} timed out after ${formatDuration(timeoutMs ?? 0)}` });
    try {
      return await withTimeout(context.signal, timeoutMs, expired, (signal) =>
        this.#exchange(args, context, signal, label),
      );
    } catch (error) {
      throw explain(error, label);
    }
  }

  async #exchange(args: HttpArguments, context: HttpContext, signal: AbortSignal, label: string): Promise<Value> {
    const request = toRequest(args, context);
    const response = await (args.followsRedirects === false
      ? this.#dispatcher.request({ ...request, signal })
      : this.#follow(request, signal));
    const { statusCode: status, statusText, headers } = response;
    const body = await readBody(response, context.limits);

    const result = fromPlain({ status, statusCode: status, headers, body });
    const raises = args.raiseForStatus ?? true;
    if (status < 400 || !(raises || isRetryableStatus(status))) return result;
    const excerpt = shorten(shorten(body, 2000).replace(/\s+/g, ' ').trim(), 200);
    const message = `${label} answered ${`${status} ${statusText}`.trim()}${excerpt && `: ${excerpt}`}`;
    throw new ActionError(
      { code: 'http', message, status, retryAfterMs: retryAfterMs(headers['retry-after']) },
      raises ? undefined : result,
    );
  }

  /** undici's own redirects take a POST that leads back to its page for a loop, and pass API keys on to other hosts. */
  async #follow(first: HttpRequest, signal: AbortSignal): Promise<Dispatcher.ResponseData> {
    for (let request = first, count = 0; count <= MAX_REDIRECTS; count += 1) {
      const response = await this.#dispatcher.request({ ...request, signal });
      const next = redirected(request, response.statusCode, response.headers.location);
      if (!next) return response;
      await response.body.dump();
      request = next;
    }
    throw new Error(`it was redirected more than ${MAX_REDIRECTS} times`);
  }
}

function explain(error: unknown, label: string): unknown {
  if (!(error instanceof Error) || error instanceof ActionError || error instanceof ValueError) return error;
  if (error instanceof errors.InvalidArgumentError || error instanceof errors.NotSupportedError) {
    return invalidArguments(`${label} cannot be sent: ${error.message}`);
  }
  return new ActionError({ code: 'network', message: `${label} failed: ${reasonOf(error)}` });
}
