import { createHash } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import { ActionError, unseal } from '@stepwell/actions';
import { fileOf, fromPlain, toPlain, type ValueMap } from '@stepwell/expressions';
import { stringifyExact } from '@stepwell/sdk/json';
import { z } from 'zod';
import { type Host, type HostCall, type HostCalls, hostCall, orDigits } from '../host.ts';

const method = z
  .string()
  .regex(/^[a-z]+$/i, 'must be a method such as GET')
  .toUpperCase();
const url = z.url({ protocol: /^https?$/, error: 'must be a URL that starts with http:// or https://' });
const secretHeader = z.strictObject({
  headerName: z.string().min(1),
  secretName: z.string().min(1),
  valuePrefix: z.string().nullish(),
  replaceExisting: z.boolean().nullish(),
});
const options = z
  .strictObject({
    headers: z.record(z.string(), orDigits(z.union([z.string(), z.number(), z.boolean(), z.null()]))).nullish(),
    body: z.unknown().optional(),
    contentType: z.string().nullish(),
    secretHeaders: z.array(secretHeader).nullish(),
    as: z.enum(['text', 'file']).optional(),
    charset: z.string().optional(),
    timeout: z.number().positive().optional(),
  })
  .prefault({});

interface Request {
  readonly method: string;
  readonly url: string;
  readonly options: z.output<typeof options>;
}

/** How often an execution has made each request. */
const COUNTS = new WeakMap<Host, Map<string, number>>();

/**
 * A script makes many requests, in an order that may differ when it runs again. So the key stands for what is asked, and
 * for which time: a request that is repeated after a crash has the key that it had, and no two of one execution share one.
 */
function idempotencyKeyOf(request: Request, host: Host): string {
  const counts = COUNTS.get(host) ?? new Map<string, number>();
  const digest = createHash('sha256').update(stringifyExact(request)).digest('hex').slice(0, 24);
  COUNTS.set(host, counts.set(digest, (counts.get(digest) ?? 0) + 1));
  return `${host.context.idempotencyKey}-${digest}-${counts.get(digest)}`;
}

async function send(request: Request, host: Host): Promise<object> {
  const { signal, limits, files, secrets, traceparent } = host.context;
  const { body = null, contentType, secretHeaders, as, charset, timeout } = request.options;
  const headers = new Map<string, string | number | boolean | null>([
    ['idempotency-key', ['GET', 'HEAD', 'OPTIONS'].includes(request.method) ? null : idempotencyKeyOf(request, host)],
    ['content-type', contentType ?? (body === null ? null : (fileOf(fromPlain(body))?.type ?? 'application/json'))],
  ]);
  for (const [name, value] of Object.entries(request.options.headers ?? {})) headers.set(name.toLowerCase(), value);
  for (const { headerName, secretName, valuePrefix, replaceExisting } of secretHeaders ?? []) {
    if (replaceExisting === false && headers.get(headerName.toLowerCase())) continue;
    await secrets.fetchTokens(({ name }) => name === secretName);
    secrets.give(secretName);
    headers.set(headerName.toLowerCase(), (valuePrefix ?? '') + secrets.read(secretName));
  }

  const given = fromPlain({ url: request.url, headers, body });
  const { args, isFilled } = await unseal(given as ValueMap, secrets);
  let origin: string | undefined;
  const onAnswer = (from: string): void => {
    origin = from;
  };
  const response = await host.workspace.registry
    .sendHttp(
      {
        method: request.method,
        url: new URL(String(args.get('url'))),
        headers: args.get('headers') as typeof headers,
        body: args.get('body') ?? undefined,
        as,
        charset,
        timeout,
        raiseForStatus: false,
        isSealed: isFilled,
      },
      { signal, limits, files, secrets, idempotencyKey: '', traceparent, onAnswer },
    )
    .catch((error) => {
      if (error instanceof ActionError && error.fallback !== undefined) return error.fallback;
      throw error;
    });
  // A server may echo a secret, and a script may store what it is given.
  const { status, ...rest } = toPlain(secrets.results.hide(response, origin)) as {
    status: number;
    body: unknown;
    headers: object;
  };
  const ok = status >= 200 && status < 300;
  return { status, statusText: STATUS_CODES[status], ok, body: rest.body, headers: rest.headers };
}

const byMethod = (name: string): HostCall =>
  hostCall({ url, options }, (args, host) => send({ method: name, ...args }, host), { isAsync: true });

export const HTTP_CALLS: HostCalls = {
  'http.request': hostCall({ method, url, options }, send, { isAsync: true }),
  'http.get': byMethod('GET'),
  'http.post': byMethod('POST'),
};
