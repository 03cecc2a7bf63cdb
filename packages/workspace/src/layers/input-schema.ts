import { z } from 'zod';

const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

function isPattern(text: string): boolean {
  try {
    return Boolean(new RegExp(text, 'u'));
  } catch {
    return false;
  }
}

/** The keywords that are commonly got wrong. `true` and `false` are schemas too. */
const shape: z.ZodType = z.lazy(() =>
  z.preprocess(
    (given) => (typeof given === 'boolean' ? {} : given),
    z
      .object(
        {
          type: z
            .unknown()
            .refine(
              (given) => [given].flat().every((type) => TYPES.includes(type as string)),
              `must be one of ${TYPES.join(', ')}, or a list of those`,
            ),
          properties: z.record(z.string(), shape, 'must be an object with a schema for each name'),
          required: z.array(z.string(), 'must be a list of names, beside "properties"'),
          additionalProperties: shape,
          items: z.preprocess((given) => (Array.isArray(given) ? { allOf: given } : given), shape),
          enum: z.array(z.unknown()).min(1),
          pattern: z.string().refine(isPattern, 'must be a regular expression'),
          allOf: z.array(shape),
          anyOf: z.array(shape),
          oneOf: z.array(shape),
          $defs: z.record(z.string(), shape),
        },
        'must be a JSON Schema, such as {"type": "string"}',
      )
      .partial(),
  ),
);

/** A client refuses the whole list of tools for one malformed schema, so none is published. */
export const inputSchema = z
  .looseObject({ type: z.literal('object').default('object').describe('The arguments are always an object') })
  .superRefine((written, context) => {
    for (const { path, message } of shape.safeParse(written).error?.issues ?? []) {
      context.addIssue({ code: 'custom', path, message });
    }
  });
