import type { JsonSchema } from '@stepwell/language';
import { z } from 'zod';

/** What a file may write for a value of this schema, as far as JSON Schema can say. */
export function toJsonSchema(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      if (zodSchema instanceof z.ZodMap) jsonSchema.type = 'object';
    },
  });
}
