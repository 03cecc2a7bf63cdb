import { z } from 'zod';
import { Answer, page, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';

export const INSPECTION_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    url: '/api/v1/runs/:id/definition',
    summary: 'Read the file that a run follows, with its diagram',
    role: 'read',
    params: schema.ofRun,
    answers: { 200: schema.definition },
    handle: async ({ client, params }) => (await client.inspect(params.id)).definition(),
  }),
  route({
    method: 'GET',
    url: '/api/v1/runs/:id/attempts',
    summary: "List one step's attempts, or all outside fan-outs, newest first",
    role: 'read',
    params: schema.ofRun,
    query: z.strictObject({
      path: schema.text.optional(),
      failed: z.stringbool().optional().describe('Only those with an error'),
      ...schema.paging,
    }),
    answers: { 200: schema.pageOf(schema.attempt.extend({ at: z.iso.datetime() })) },
    async handle({ client, params, query: { path, failed, cursor, limit } }) {
      const attempts = await (await client.inspect(params.id)).attempts({
        path,
        hasFailed: failed,
        before: cursor,
        limit: limit + 1,
      });
      return page(attempts, limit, ({ entry }) => entry);
    },
  }),
  route({
    method: 'GET',
    url: '/api/v1/runs/:id/attempts/:entry',
    summary: "Read an attempt's input and output",
    role: 'read',
    params: schema.ofRun.extend({ entry: schema.serial }),
    answers: { 200: z.object({ input: schema.anyJson, output: schema.anyJson }) },
    handle: async ({ client, params }) =>
      new Answer(200, await (await client.inspect(params.id)).attemptJson(params.entry)),
  }),
  route({
    method: 'GET',
    url: '/api/v1/runs/:id/variables',
    summary: 'Read the variables that a run had at a top-level step, or at the one around a step',
    role: 'read',
    params: schema.ofRun,
    query: z.strictObject({ path: schema.text }),
    answers: {
      200: z.object({
        note: z.string(),
        variables: z.array(
          z.object({ name: z.string(), json: z.string().nullable().describe('Null past 100 kB'), bytes: z.int() }),
        ),
      }),
    },
    handle: async ({ client, params, query }) => (await client.inspect(params.id)).variables(query.path),
  }),
];
