import { Numeral, type Value } from '@stepwell/expressions';
import { z } from 'zod';
import { type Action, type ActionContext, type ArgumentsOf, builtIn } from '../action.ts';
import { anyValue, DURATION, durationMs, httpUrl, means } from '../schemas.ts';
import { unseal } from '../secrets/unseal.ts';
import type { HttpClient } from './client.ts';

const scalar = z.union([z.string(), z.number(), z.instanceof(Numeral), z.boolean(), z.null()]);
const pairs = z
  .map(z.string(), z.union([scalar, z.array(scalar)]))
  .optional()
  .describe('a map of text, numbers and booleans');

const SHAPE = {
  url: means('A user and password in it become Basic authorisation', httpUrl),
  query: means('A list repeats the name, and `null` leaves it out', pairs),
  headers: means('As for `query`', pairs),
  body: means(
    'Text and files are sent as they are, a map under the type of a form as that form, and any other value as JSON',
    anyValue.optional().describe('any value'),
  ),
  form: means('Sent as a URL-encoded form, in place of `body`', pairs),
  multipart: means(
    'Sent as `multipart/form-data`, in place of `body`. A list repeats the name, and a map is sent as JSON',
    z.map(z.string(), z.custom<Value>()).optional().describe('a map of files and other values'),
  ),
  as: means(
    "What the response's body becomes. Default: what its type says",
    z.enum(['text', 'file']).optional().describe('text or file'),
  ),
  charset: means(
    'What the response is read in, whatever it declares',
    z.string().optional().describe('a charset such as shift_jis'),
  ),
  timeout: means(
    "For the whole exchange. Default: the step's `timeout`, or else 60s",
    durationMs.optional().describe(DURATION),
  ),
  raiseForStatus: means('Whether a status of 400 or above raises', z.boolean().optional().describe('true or false')),
};

const method = z
  .string()
  .regex(/^[a-z]+$/i)
  .toUpperCase()
  .default('GET')
  .describe('a method such as GET');

export type HttpArguments = Partial<Omit<ArgumentsOf<typeof SHAPE>, 'as'>> & {
  readonly as?: 'text' | 'file' | 'none';
  readonly url: URL;
  readonly method: string;
  /** Default: true. */
  readonly followsRedirects?: boolean;
  /** It holds a secret that only its own origin may get. */
  readonly isSealed?: boolean;
};

/** Without `files`, a response has to be text. */
export interface HttpContext
  extends Pick<ActionContext, 'signal' | 'idempotencyKey' | 'limits' | 'timeoutMs' | 'traceparent'>,
    Partial<Pick<ActionContext, 'files' | 'secrets'>> {
  /** Hears which origin has answered, after any redirects. */
  onAnswer?(origin: string): void;
}

export interface HttpOptions {
  /** Cloud metadata services live at link-local addresses, and hand out credentials to whoever asks. */
  readonly allowLinkLocal: boolean;
}

export type SendHttp = (args: HttpArguments, context: HttpContext) => Promise<Value>;

/** One client for all the actions that speak HTTP. It is loaded on first use: validating a file needs only the schemas. */
export function httpSender({ allowLinkLocal }: HttpOptions): SendHttp {
  let client: Promise<HttpClient> | undefined;
  return async (args, context) => {
    client ??= import('./client.ts').then(({ HttpClient }) => new HttpClient(allowLinkLocal ? () => false : undefined));
    return (await client).send(args, context);
  };
}

export function httpActions(sendHttp: SendHttp): Record<string, Action> {
  /** Seals are filled in before the arguments are read, since one may stand for the start of the URL. */
  const sending = (does: string, fixed?: string): Action => {
    const actionFor = (isSealed: boolean): Action =>
      builtIn(does, fixed ? SHAPE : { method: means('Default: GET', method), ...SHAPE }, async (args, context) => {
        const onAnswer = (origin: string): void => {
          context.secrets.results.origin = origin;
        };
        const request = { method: fixed ?? 'GET', ...(args as ArgumentsOf<typeof SHAPE>), isSealed };
        return { kind: 'result', value: await sendHttp(request, { ...context, onAnswer }) };
      });
    const plain = actionFor(false);
    return {
      ...plain,
      async run(given, context) {
        const { args, isFilled } = await unseal(given, context.secrets);
        return (isFilled ? actionFor(true) : plain).run(args, context);
      },
    };
  };
  const byMethod = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'].map((name) => [
    `http.${name.toLowerCase()}`,
    sending(`Sends a ${name} request`, name),
  ]);
  return { ...Object.fromEntries(byMethod), 'http.request': sending('Sends a request with any method') };
}
