import { context, propagation } from '@opentelemetry/api';
import { ROUTES } from '@stepwell/contract/routes';
import { type OpenBytes, type Request, type Transport, urlOf } from './client.ts';
import { MayHaveBeenDone, refusalOf, StepwellError } from './errors.ts';

export interface Connection {
  readonly url: string;
  readonly token?: string;
  /** How long one call goes on trying while the service is away. The default is 30 seconds. */
  readonly retryForMs?: number;
}

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
/** Beyond the time that a call asks the service to wait. */
const ATTEMPT_TIMEOUT_MS = 90_000;
const AWAY = [0, 502, 503, 504];
const UNSENT = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN'];

async function attempt(url: URL, headers: Headers, { operation, query, body, signal }: Request) {
  const { method, givesJson } = ROUTES[operation];
  const sendsBytes = body !== undefined && typeof body !== 'string';
  const timeoutMs = ATTEMPT_TIMEOUT_MS + Math.ceil(Math.abs(Number(query.wait) || 0)) * 1000;
  // A transfer of bytes may take any time.
  const timeout = givesJson && !sendsBytes ? AbortSignal.timeout(timeoutMs) : [];
  // fetch would report a source that cannot be read as a fault of the network.
  const unread = new AbortController();
  async function* read(open: OpenBytes): AsyncGenerator<Uint8Array> {
    try {
      yield* open();
    } catch (error) {
      unread.abort(error);
      throw error;
    }
  }
  try {
    const response = await fetch(url, {
      ...{ method, headers, signal: AbortSignal.any([timeout, signal ?? []].flat()) },
      ...(typeof body === 'function' ? { body: read(body), duplex: 'half' } : { body }),
      // Unless a redirect is an error, fetch keeps a copy of the whole body.
      redirect: sendsBytes ? 'error' : 'manual',
    });
    if (!response.ok) return await refusalOf(response, url.origin);
    return givesJson ? await response.text() : (response.body as AsyncIterable<Uint8Array>);
  } catch (cause) {
    signal?.throwIfAborted();
    unread.signal.throwIfAborted();
    const reason = ((cause as Error).cause ?? cause) as Error & { code?: string };
    // A Blob whose file has changed or gone.
    if (reason.name === 'NotReadableError') throw reason;
    const { message, code } = reason;
    const isUnsent = UNSENT.includes(String(code));
    return Object.assign(new StepwellError(`${url.origin} cannot be reached: ${message}`, 0, 'unreachable'), {
      isUnsent,
    });
  }
}

/** Every try of a call has the same idempotency key. An operation that keeps no record of that key is sent only once. */
export function overHttp({ url, token, retryForMs = 30_000 }: Connection): Transport {
  return async (request) => {
    const target = new URL(url.replace(/\/+$/, '') + urlOf(request));
    const headers = new Headers(request.headers as Record<string, string>);
    if (token) headers.set('authorization', `Bearer ${token}`);
    propagation.inject(context.active(), headers, { set: (carrier, name, value) => carrier.set(name, value) });

    let giveUpAt: number | undefined;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      const outcome = await attempt(target, headers, request);
      if (!(outcome instanceof StepwellError)) return outcome;
      const mayBeDone = AWAY.includes(outcome.status) && outcome.code !== 'busy' && !Reflect.get(outcome, 'isUnsent');
      if (mayBeDone && ROUTES[request.operation].isSentOnce) throw new MayHaveBeenDone(request.operation, outcome);
      giveUpAt ??= performance.now() + retryForMs;
      if (!AWAY.includes(outcome.status) || performance.now() >= giveUpAt) throw outcome;
      await new Promise((resolve) => setTimeout(resolve, pauseMs * (0.5 + Math.random() / 2)));
    }
  };
}
