import { context, propagation } from '@opentelemetry/api';
import { StepwellError } from './errors.ts';
import type { CallOptions } from './types.ts';

export interface Connection {
  readonly url: string;
  readonly token?: string;
  /** How long one call goes on trying while the service is away. The default is 30 seconds. */
  readonly retryForMs?: number;
}

export interface Call extends CallOptions {
  readonly query?: object;
  readonly json?: string;
  readonly bytes?: Blob;
  /** An attempt may take any time. */
  readonly isUnlimited?: boolean;
}

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
/** Longer than any wait that a call asks the service for. */
const ATTEMPT_TIMEOUT_MS = 120_000;
const AWAY = [0, 502, 503, 504];

type Read<Answer> = (response: Response) => Promise<Answer>;

async function attempt<Answer>(
  url: URL,
  init: RequestInit,
  { isUnlimited }: Call,
  read: Read<Answer>,
): Promise<Answer | StepwellError> {
  try {
    const signal = AbortSignal.any(
      [isUnlimited ? [] : AbortSignal.timeout(ATTEMPT_TIMEOUT_MS), init.signal ?? []].flat(),
    );
    const response = await fetch(url, { ...init, signal });
    const { ok, status, headers } = response;
    if (ok) return await read(response);
    const text = await response.text();
    const problem = headers.get('content-type')?.startsWith('application/problem+json') ? JSON.parse(text) : {};
    const retryAfterMs = headers.has('retry-after') ? Number(headers.get('retry-after')) * 1000 : undefined;
    return new StepwellError(
      problem.detail ?? `${url.origin} answered ${status}.`,
      status,
      problem.code ?? 'http',
      retryAfterMs,
    );
  } catch (error) {
    init.signal?.throwIfAborted();
    const { message } = ((error as Error).cause ?? error) as Error;
    return new StepwellError(`${url.origin} cannot be reached: ${message}`, 0, 'unreachable');
  }
}

/** `requestBytes`, for an answer that is text. */
export async function request(...call: Parameters<typeof requestBytes>): Promise<string> {
  return new TextDecoder().decode(await requestBytes(...call));
}

export function requestBytes(
  connection: Connection,
  method: string,
  path: readonly (string | number)[],
  call: Call = {},
): Promise<ArrayBuffer> {
  return respond(connection, method, path, call, (response) => response.arrayBuffer());
}

/** Calls a path below /api/v1. Every try of a call has one idempotency key, so a retry changes nothing twice. */
export async function respond<Answer>(
  { url, token, retryForMs = 30_000 }: Connection,
  method: string,
  path: readonly (string | number)[],
  call: Call,
  read: Read<Answer>,
): Promise<Answer> {
  const { query = {}, json, bytes, signal, idempotencyKey = crypto.randomUUID() } = call;
  const target = new URL(`${url.replace(/\/+$/, '')}/api/v1/${path.map(encodeURIComponent).join('/')}`);
  for (const [name, value] of Object.entries(query))
    if (value !== undefined && value !== null) target.searchParams.set(name, String(value));
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
  if (method !== 'GET') headers.set('idempotency-key', encodeURI(idempotencyKey.toWellFormed()));
  if (json !== undefined) headers.set('content-type', 'application/json');
  propagation.inject(context.active(), headers, { set: (carrier, name, value) => carrier.set(name, value) });

  for (
    let pauseMs = FIRST_PAUSE_MS, giveUpAt: number | undefined;
    ;
    pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)
  ) {
    // Unless a redirect is an error, fetch keeps a copy of the whole body.
    const redirect = bytes ? 'error' : 'manual';
    const outcome = await attempt(target, { method, headers, body: bytes ?? json, signal, redirect }, call, read);
    if (!(outcome instanceof StepwellError)) return outcome;
    giveUpAt ??= performance.now() + retryForMs;
    if (!AWAY.includes(outcome.status) || performance.now() >= giveUpAt) throw outcome;
    await new Promise((resolve) => setTimeout(resolve, pauseMs * (0.5 + Math.random() / 2)));
  }
}
