import { Numeral, type Value } from '@stepwell/expressions';
import { z } from 'zod';
import type { ActionContext, ArgumentsOf } from '../action.ts';
import { DURATION, durationMs, httpUrl, means, optionalValue } from '../schemas.ts';

const scalar = z.union([z.string(), z.number(), z.instanceof(Numeral), z.boolean(), z.null()]);
const pairs = z
  .map(z.string(), z.union([scalar, z.array(scalar)]))
  .optional()
  .describe('a map of text, numbers and booleans');

export const SHAPE = {
  url: means('A user and password in it become Basic authorisation', httpUrl),
  query: means('A list repeats the name, and `null` leaves it out', pairs),
  headers: means('As for `query`', pairs),
  body: means(
    'Text and files are sent as they are, a map under the type of a form as that form, and any other value as JSON',
    optionalValue,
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
  /** Hears which origin has answered, and for which path, after any redirects. */
  onAnswer?(origin: string, path: string): void;
}
