import type { Value } from '@stepwell/expressions';
import { parseDurationMs } from '@stepwell/language';
import { z } from 'zod';

export const anyValue = z.custom<Value>((value) => value !== undefined);

/** A schema that reads a value with `read`, and refuses it where that gives undefined. */
export function readWith<In, Out>(input: z.ZodType<In>, read: (value: In) => Out | undefined): z.ZodType<Out> {
  return input.transform((value, context) => {
    const result = read(value);
    if (result === undefined) context.issues.push({ code: 'custom', input: value });
    return result as Out;
  });
}

export const durationMs = readWith(z.union([z.number(), z.string()]), parseDurationMs);
export const DURATION = 'a number of seconds, or a duration such as 500ms or 1h30m';
