import { z } from 'zod';
import { COMMON_ERRORS, ERRORS } from './errors.ts';
import type { Operation } from './operation.ts';
import { OPERATIONS } from './operations/index.ts';
import * as views from './views/index.ts';

export function toJsonSchema(schema: z.ZodType): z.core.JSONSchema.JSONSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return rest;
}

const BINARY = { schema: { type: 'string', format: 'binary' } };
const asJson = (schema: z.ZodType): object => ({ 'application/json': { schema: toJsonSchema(schema) } });

function parametersOf(place: 'path' | 'query', part: z.ZodObject | undefined): object[] {
  const { properties = {}, required = [] } = part ? toJsonSchema(part) : {};
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: place,
    required: required.includes(name),
    schema,
  }));
}

function describeBody({ body }: Operation): object | undefined {
  if (typeof body === 'object') return { required: !body.safeParse({}).success, content: asJson(body) };
  return body && { content: body === 'json' ? asJson(z.unknown()) : { '*/*': BINARY } };
}

function describeResponses({ output, statuses = [200], errors = [] }: Operation): object {
  const type = output === 'events' ? 'text/event-stream' : 'application/octet-stream';
  const content = typeof output === 'function' ? asJson(output(views)) : { [type]: BINARY };
  const problem = (codes: readonly string[]): object => ({
    description: `A problem with the code ${codes.join(', ')}`,
    content: { 'application/problem+json': { schema: { $ref: '#/components/schemas/problem' } } },
  });
  return Object.fromEntries([
    ...statuses.map((status) => [status, { description: status === 201 ? 'Created' : 'Done', content }]),
    ...errors.map((code) => [
      ERRORS[code],
      problem([...errors, ...COMMON_ERRORS].filter((other) => ERRORS[other] === ERRORS[code])),
    ]),
    ['default', problem(COMMON_ERRORS)],
  ]);
}

/** The contract as an OpenAPI document. */
export function describeApi(): Record<string, unknown> {
  const paths: Record<string, Record<string, object>> = {};
  for (const [name, operation] of Object.entries<Operation>(OPERATIONS)) {
    if (!operation.route) continue;
    const [method = '', path = ''] = operation.route.replace(/:(\w+)/g, '{$1}').split(' ');
    paths[path] ??= {};
    paths[path][method.toLowerCase()] = {
      operationId: name,
      summary: operation.summary,
      'x-role': operation.role,
      parameters: [...parametersOf('path', operation.params), ...parametersOf('query', operation.query)],
      requestBody: describeBody(operation),
      responses: describeResponses(operation),
    };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Stepwell', version: '1' },
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: { problem: toJsonSchema(views.problem) },
    },
    security: [{ token: [] }],
    paths,
  };
}
