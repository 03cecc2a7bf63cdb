import type { Value, ValueMap } from '@stepwell/expressions';
import { PAGES_ARGUMENT } from '@stepwell/language';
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

/** A page's arguments without what `pageRequest` has added for reading its response. */
export const withoutPage = (args: ValueMap): ValueMap => new Map([...args].filter(([name]) => name !== PAGES_ARGUMENT));

export function httpActions(sendHttp: SendHttp): Record<string, Action> {
  /** Seals are filled in before the arguments are read, since one may stand for the start of the URL. */
  const sending = (does: string, fixed?: string): Action => {
    const actionFor = (isSealed: boolean, page?: Value): Action =>
      builtIn(does, fixed ? SHAPE : { method: means('Default: GET', method), ...SHAPE }, async (args, context) => {
        const send = async (request: HttpArguments): Promise<{ response: Value; url: string }> => {
          let url = '';
          const onAnswer = (origin: string, path: string): void => {
            context.secrets.results.origin = origin;
            url = origin + path;
          };
          return { response: await sendHttp(request, { ...context, onAnswer }), url };
        };
        const request = { method: fixed ?? 'GET', ...(args as ArgumentsOf<typeof SHAPE>), isSealed };
        if (!(page instanceof Map)) return { kind: 'result', value: (await send(request)).response };
        const { fetchPage } = await import('./pages/fetch.ts');
        return { kind: 'result', value: await fetchPage(request, page, send, context) };
      });
    const plain = actionFor(false);
    return {
      ...plain,
      checkArguments: (args) => plain.checkArguments?.(withoutPage(args)),
      async run(given, context) {
        const { args, isFilled } = await unseal(given, context.secrets);
        const page = args.get(PAGES_ARGUMENT);
        return (isFilled || page ? actionFor(isFilled, page) : plain).run(withoutPage(args), context);
      },
    };
  };
  const byMethod = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'].map((name) => [
    `http.${name.toLowerCase()}`,
    sending(`Sends a ${name} request`, name),
  ]);
  return { ...Object.fromEntries(byMethod), 'http.request': sending('Sends a request with any method') };
}
