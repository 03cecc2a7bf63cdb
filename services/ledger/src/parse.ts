import { parseJson, TooManyContainers, type Value, withoutWholeFloats } from '@stepwell/expressions';
import type { z } from 'zod';
import { badRequest } from './problem.ts';
import { anyJson } from './schemas.ts';

/** Fields that hold users' own values, which stay as `parseJson` read them: in order, and with all their digits. */
const OPAQUE = ['data', 'set'];
const NAMED_FAULTS = 10;

/** These keep `2.0` apart from `2` as well, for the workflows that tell the two apart. */
const INPUTS = ['inputs', 'args', 'params'];

function toFields(value: Value): unknown {
  if (Array.isArray(value)) return value.map(toFields);
  if (!(value instanceof Map)) return withoutWholeFloats(value);
  // A null field counts as one that was left out.
  const given = Array.from(value).filter(([, field]) => field !== null);
  return Object.fromEntries(
    given.map(([key, field]) => [
      key,
      INPUTS.includes(key) ? field : OPAQUE.includes(key) ? withoutWholeFloats(field) : toFields(field),
    ]),
  );
}

function readJson(bytes: Buffer): Value {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return text.trim() === '' ? null : parseJson(text, { keepsWholeFloats: true });
  } catch (error) {
    if (error instanceof TooManyContainers) throw error;
    throw badRequest([{ field: 'body', detail: (error as Error).message }]);
  }
}

/** A body is JSON whatever its `Content-Type` says, and an empty one has no fields. */
export function parseBody(schema: z.ZodType | undefined, bytes: Buffer): unknown {
  if (!schema) return undefined;
  const value = readJson(bytes);
  return schema === anyJson ? withoutWholeFloats(value) : parsePart('body', schema, toFields(value) ?? {});
}

export function parsePart(part: string, schema: z.ZodType | undefined, given: unknown): unknown {
  const result = schema?.safeParse(given);
  if (!result?.error) return result?.data;
  const faults = result.error.issues.slice(0, NAMED_FAULTS);
  throw badRequest(faults.map(({ path, message }) => ({ field: path.join('.') || part, detail: message })));
}
