import { Numeral, type Value } from '@stepwell/expressions';
import { parseDurationMs } from '@stepwell/language';
import { z } from 'zod';

const MEANINGS = new WeakMap<z.ZodType, string>();

/** An argument's schema, with what the manual says that the argument is for. */
export function means<S extends z.ZodType>(meaning: string, schema: S): S {
  const own = schema.clone();
  MEANINGS.set(own, meaning);
  return own;
}

export const meaningOf = (schema: z.ZodType): string | undefined => MEANINGS.get(schema);

export const optionalValue = z.custom<Value>().optional().describe('any value');
export const optionalMap = z.map(z.string(), z.custom<Value>()).optional().describe('a map');

/** A schema that reads a value with `read`, and refuses it where that gives undefined. */
export function readWith<In, Out>(input: z.ZodType<In>, read: (value: In) => Out | undefined): z.ZodType<Out> {
  return input.transform((value, context) => {
    const result = read(value);
    if (result === undefined) context.issues.push({ code: 'custom', input: value });
    return result as Out;
  });
}

export const number = z.preprocess((value) => (value instanceof Numeral ? Number(value.text) : value), z.number());

export const durationMs = readWith(z.union([number, z.string()]), parseDurationMs);
export const DURATION = 'a number of seconds, or a duration such as 500ms or 1h30m';

const isAbsent = (value: unknown): boolean => value === null || value === '';

/** Empty text counts as left out too, because a graph file's template renders a missing value as that. */
export function optional<S extends z.ZodType>(schema: S): z.ZodType<z.output<S> | undefined> {
  return z
    .preprocess((value) => (isAbsent(value) ? undefined : value), schema.optional())
    .describe(schema.description ?? '');
}

/** A map with these keys and no others. */
export function mapWith<S extends z.ZodRawShape>(shape: S): z.ZodType<z.output<z.ZodObject<S>>> {
  const keys = Object.entries(shape).map(([name, schema]) => `${name} (${(schema as z.ZodType).description})`);
  return z
    .preprocess((value) => (value instanceof Map ? Object.fromEntries(value) : value), z.strictObject(shape))
    .describe(`a map of ${keys.join(', ')}`) as z.ZodType<z.output<z.ZodObject<S>>>;
}

/** A number counts as its digits. */
export const text = z
  .union([z.string(), z.number(), z.instanceof(Numeral)])
  .transform(String)
  .describe('text');
export const flag = z.boolean().describe('true or false');
/** For a command's arguments and variables, and for headers. */
export const line = text.pipe(z.string().regex(/^\P{Cc}*$/u)).describe('one line of text');

/** One text stands for a list of one, and empty ones are dropped. */
export const texts = z
  .preprocess((value) => (value === undefined ? value : [value].flat().filter((one) => !isAbsent(one))), z.array(text))
  .describe('text, or a list of texts');

export const httpUrl = readWith(z.string(), (written) => {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : undefined;
}).describe('a URL that starts with http:// or https://');
