// Reads a request into the input that its operation declares.

import type { Operation } from '@stepwell/contract';
import {
  checkLimit,
  checkLists,
  decode,
  type Limits,
  parseJson,
  TooManyContainers,
  type Value,
  ValueError,
  withoutWholeFloats,
} from '@stepwell/expressions';
import { InputError } from '@stepwell/language';
import { z } from 'zod';
import type { Incoming } from './dispatch.ts';
import { badRequest } from './errors.ts';

const NAMED_FAULTS = 10;
const NO_QUERY = z.strictObject({});

export function check<T>(part: string, schema: z.ZodType<T>, given: unknown): T {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  const faults = error.issues.slice(0, NAMED_FAULTS);
  throw badRequest(faults.map(({ path, message }) => ({ field: path.join('.') || part, detail: message })));
}

/** A body is JSON whatever its `Content-Type` says. It keeps `2.0` apart from `2`, as the inputs of a graph file do. */
export function readJson(body: string | Buffer): Value {
  try {
    const text = typeof body === 'string' ? body : new TextDecoder('utf-8', { fatal: true }).decode(body);
    return text.trim() === '' ? null : parseJson(text, { keepsWholeFloats: true });
  } catch (error) {
    if (error instanceof TooManyContainers) throw error;
    throw badRequest([{ field: 'body', detail: (error as Error).message }]);
  }
}

/** Turns the maps that the schema describes into objects. A user's own value stays as it was read. */
function toFields(declared: z.core.$ZodType | undefined, value: Value): unknown {
  const schema = declared instanceof z.ZodOptional ? declared.unwrap() : declared;
  if (schema instanceof z.ZodCustom) return value;
  if (schema instanceof z.ZodArray && Array.isArray(value)) return value.map((one) => toFields(schema.element, one));
  if (!(schema instanceof z.ZodObject && value instanceof Map)) return withoutWholeFloats(value);
  // A null field counts as one that was left out.
  const given = Array.from(value).filter(([, field]) => field !== null);
  return Object.fromEntries(given.map(([key, field]) => [key, toFields(schema.shape[key], field)]));
}

/** An empty body has no fields. */
export function readBody<T>(schema: z.ZodType<T>, body: string | Buffer = ''): T {
  return check('body', schema, toFields(schema, readJson(body)) ?? {});
}

/** Reads a user's value that is to be stored. `what` names it where it is over a limit. */
export function readLimited(json: string, what: string, limits: Limits): Value {
  try {
    checkLimit(limits, 'valueBytes', Buffer.byteLength(json), what);
    return checkLists(decode(json), limits);
  } catch (error) {
    throw error instanceof ValueError ? new InputError(error.message) : error;
  }
}

export function readInput({ params, query = NO_QUERY, body }: Operation, request: Incoming): object {
  const input = { ...(params && check('path', params, request.params)), ...check('query', query, request.query) };
  const given = (request.body ?? '') as string | Buffer;
  if (typeof body === 'object') return { ...input, ...readBody(body, given) };
  if (body === 'json') return { ...input, payload: withoutWholeFloats(readJson(given)) };
  return body ? { ...input, payload: request.body ?? Buffer.alloc(0) } : input;
}
