import { Numeral, type Value } from '@stepwell/expressions';
import { z } from 'zod';
import { type Action, type ActionContext, type ActionResult, type ArgumentsOf, builtIn } from '../action.ts';
import { anyValue, DURATION, durationMs, httpUrl, means } from '../schemas.ts';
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
  body: means('Text is sent as it is, and any other value as JSON', anyValue.optional().describe('any value')),
  form: means('Sent as a URL-encoded form, in place of `body`', pairs),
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

export type HttpArguments = Partial<ArgumentsOf<typeof SHAPE>> & {
  readonly url: URL;
  readonly method: string;
  /** Default: true. */
  readonly followsRedirects?: boolean;
};

export type HttpContext = Pick<ActionContext, 'signal' | 'idempotencyKey' | 'limits' | 'timeoutMs' | 'traceparent'>;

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
  const send = async (args: HttpArguments, context: ActionContext): Promise<ActionResult> => ({
    kind: 'result',
    value: await sendHttp(args, context),
  });
  const byMethod = ['get', 'head', 'post', 'put', 'patch', 'delete'].map((name) => [
    `http.${name}`,
    builtIn(`Sends a ${name.toUpperCase()} request`, SHAPE, (args, context) =>
      send({ ...args, method: name.toUpperCase() }, context),
    ),
  ]);
  return {
    ...Object.fromEntries(byMethod),
    'http.request': builtIn(
      'Sends a request with any method',
      { method: means('Default: GET', method), ...SHAPE },
      send,
    ),
  };
}
