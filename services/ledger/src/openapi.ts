import type { FastifySchema } from 'fastify';
import { z } from 'zod';
import type { Route } from './route.ts';
import { problem } from './schemas.ts';

function toJsonSchema(schema: z.ZodType): object {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return rest;
}

/** What @fastify/swagger reads of a route. */
export function describeRoute({ summary, role, params, query, answers, takesBytes, ...route }: Route): FastifySchema {
  const body = takesBytes ? z.string().meta({ format: 'binary' }) : route.body;
  const parts = Object.entries({ params, querystring: query, body }).flatMap(([part, schema]) =>
    schema ? [[part, toJsonSchema(schema)]] : [],
  );
  const response = Object.fromEntries(
    Object.entries(answers).map(([status, schema]) => [status, toJsonSchema(schema)]),
  );
  response.default = {
    description: 'A problem',
    content: { 'application/problem+json': { schema: toJsonSchema(problem) } },
  };
  return { summary, 'x-role': role, ...(takesBytes && { consumes: ['*/*'] }), ...Object.fromEntries(parts), response };
}
