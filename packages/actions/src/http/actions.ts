import { z } from 'zod';
import { type Action, type ActionContext, type ActionResult, type ArgumentsOf, builtIn } from '../action.ts';
import { anyValue, DURATION, durationMs, readWith } from '../schemas.ts';
import type { HttpClient } from './client.ts';

function readUrl(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : undefined;
}

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const pairs = z
  .map(z.string(), z.union([scalar, z.array(scalar)]))
  .optional()
  .describe('a map of text, numbers and booleans');

const SHAPE = {
  url: readWith(z.string(), readUrl).describe('a URL that starts with http:// or https://'),
  query: pairs,
  headers: pairs,
  body: anyValue.optional().describe('any value'),
  form: pairs,
  timeout: durationMs.optional().describe(DURATION),
  raiseForStatus: z.boolean().optional().describe('true or false'),
};

const method = z
  .string()
  .regex(/^[a-z]+$/i)
  .toUpperCase()
  .default('GET')
  .describe('a method such as GET');

export type HttpArguments = ArgumentsOf<typeof SHAPE> & { readonly method: string };

export interface HttpOptions {
  /** Cloud metadata services live at link-local addresses, and hand out credentials to whoever asks. */
  readonly allowLinkLocal: boolean;
}

export function httpActions({ allowLinkLocal }: HttpOptions): Record<string, Action> {
  let client: Promise<HttpClient> | undefined;
  const send = async (args: HttpArguments, context: ActionContext): Promise<ActionResult> => {
    // Loaded on first use: validating a file needs only the schemas.
    client ??= import('./client.ts').then(({ HttpClient }) => new HttpClient(allowLinkLocal ? () => false : undefined));
    return { kind: 'result', value: await (await client).send(args, context) };
  };
  const byMethod = ['get', 'head', 'post', 'put', 'patch', 'delete'].map((name) => [
    `http.${name}`,
    builtIn(SHAPE, (args, context) => send({ ...args, method: name.toUpperCase() }, context)),
  ]);
  return { ...Object.fromEntries(byMethod), 'http.request': builtIn({ method, ...SHAPE }, send) };
}
