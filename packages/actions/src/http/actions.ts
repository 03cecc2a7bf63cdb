import type { Value } from '@stepwell/expressions';
import { z } from 'zod';
import { type Action, type ArgumentsOf, builtIn } from '../action.ts';
import { means } from '../schemas.ts';
import { unseal } from '../secrets/unseal.ts';
import { type HttpArguments, type HttpContext, SHAPE } from './arguments.ts';
import type { HttpClient } from './client.ts';

const method = z
  .string()
  .regex(/^[a-z]+$/i)
  .toUpperCase()
  .default('GET')
  .describe('a method such as GET');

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
