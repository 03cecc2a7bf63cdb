import fs from 'node:fs';
import path from 'node:path';
import { NotFound } from '@stepwell/app';
import { encode, type ValueMap } from '@stepwell/expressions';
import { readText } from '@stepwell/workspace';
import { z } from 'zod';
import { type Request, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';
import { idFor } from '../starting.ts';
import * as answer from './operation-schemas.ts';

const ofOperation = z.object({ id: schema.name });
const start = z.strictObject({
  inputs: schema.jsonObject.optional(),
  id: schema.name.optional().describe("The run's id"),
});
const started = z.object({ run: z.string().describe("The id of the entry script's run") });

/** The run's id, and its inputs as JSON. */
async function runOf(request: Request<{ id: string }, unknown, { id?: string; inputs?: ValueMap }>) {
  const { id, inputs = new Map() } = request.body;
  return [id ?? (await idFor(request, 'operation', request.params.id)), encode(inputs)] as const;
}

export const OPERATION_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    url: '/api/v1/operations',
    summary: "List the workspace's operations and systems",
    role: 'read',
    answers: { 200: answer.list },
    handle: ({ operations }) => operations.list(),
  }),
  route({
    method: 'GET',
    url: '/api/v1/operations/:id',
    summary: 'Say how an operation stands, and what needs attention',
    role: 'read',
    params: ofOperation,
    query: z.strictObject({ run: schema.name.optional().describe('Count only this run') }),
    answers: { 200: answer.operation },
    handle: ({ operations, params, query }) => operations.get(params.id, query.run ?? null),
  }),
  route({
    method: 'GET',
    url: '/api/v1/operations/:id/script',
    summary: 'Read a script that an operation links to',
    role: 'read',
    params: ofOperation,
    query: z.strictObject({ path: schema.text }),
    answers: { 200: z.object({ source: z.string() }) },
    async handle({ operations, workspace: { settings }, params, query }) {
      const { links, actions } = await operations.get(params.id, null);
      const isLinked = [...links, ...actions.map(({ link }) => link)].some(
        (link) => link?.to === 'script' && link.filter.path === query.path,
      );
      const file = path.resolve(settings.workspace, query.path);
      // The manifest alone decides what may be read, and it can name only scripts.
      if (!isLinked || !/\.(m?js|lua)$/.test(file) || !fs.existsSync(file))
        throw new NotFound(`The operation has no script ${query.path}.`);
      return { source: readText(file, settings.limits) };
    },
  }),
  route({
    method: 'POST',
    url: '/api/v1/operations/:id/start',
    summary: "Run an operation's entry script, unless a preflight check fails",
    role: 'run',
    params: ofOperation,
    body: start,
    answers: { 200: started },
    handle: async (request) => request.operations.start(request.params.id, ...(await runOf(request))),
  }),
  route({
    method: 'POST',
    url: '/api/v1/operations/:id/actions/:action',
    summary: 'Perform an action that starts an operation or resumes its pools',
    role: 'run',
    params: ofOperation.extend({ action: schema.name }),
    body: start,
    answers: { 200: z.union([started, z.object({ resumed: z.array(z.string()) })]) },
    handle: async (request) =>
      request.operations.perform(request.params.id, request.params.action, ...(await runOf(request))),
  }),
];
