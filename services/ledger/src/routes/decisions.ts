import type { Definition } from '@stepwell/engine';
import { encode } from '@stepwell/expressions';
import { NotFound } from '@stepwell/ledger';
import { Refusal } from '@stepwell/machine';
import { z } from 'zod';
import { requireRole } from '../auth.ts';
import { type Request, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';
import { answerRun, checkAdmitted, compiled, idFor } from '../starting.ts';

const MAX_RUNS = 100;

const replayFields = z.strictObject({
  items: z.array(schema.text).min(1).max(1000).optional().describe('Only the items with these keys'),
  stage: schema.text.optional().describe('Only the items that failed at this stage'),
  cause: schema.text.optional().describe('Only the items that failed with this cause'),
  rewind: schema.text.optional().describe('The step that failed items restart from'),
  inPlace: z.boolean().optional().describe('Replay although an "except" or "finally" with effects has run'),
  source: z.string().optional().describe('A corrected workflow file, which needs the role "admin"'),
  file: schema.workflowText.file,
});
type Replaying = Request<unknown, unknown, z.output<typeof replayFields>>;

async function corrected(request: Replaying): Promise<Definition | undefined> {
  const { source, file } = request.body;
  if (source === undefined) return undefined;
  requireRole(request.role, 'admin', 'Giving workflow text');
  return compiled(request, source, file);
}

function replay({ client, asker, body }: Replaying, id: string, definition: Definition | undefined): Promise<void> {
  const { items, stage, cause, rewind, inPlace } = body;
  return client.replay(id, asker, { filter: { keys: items, stage, cause }, definition, rewind, isInPlace: inPlace });
}

const common = { method: 'POST', role: 'run', params: schema.ofRun, answers: { 200: schema.run } } as const;

const answering = (verb: 'approve' | 'reject'): Route =>
  route({
    ...common,
    url: `/api/v1/runs/:id/${verb}`,
    summary: `Answer a human.approve step: ${verb}`,
    body: z.strictObject({
      feedback: schema.text.optional(),
      step: schema.text.optional(),
      item: schema.text.optional(),
      all: z.boolean().optional(),
    }),
    async handle(request) {
      await request.client.answer(request.params.id, request.asker, {
        ...request.body,
        isApproved: verb === 'approve',
      });
      return answerRun(request, request.params.id);
    },
  });

export const DECISION_ROUTES: readonly Route[] = [
  route({
    ...common,
    url: '/api/v1/runs/:id/cancel',
    summary: 'Cancel a run and its child runs',
    async handle(request) {
      await request.client.cancel(request.params.id, request.asker);
      return answerRun(request, request.params.id);
    },
  }),
  answering('approve'),
  answering('reject'),
  route({
    ...common,
    url: '/api/v1/runs/:id/signals/:name',
    summary: 'Send a signal, whose payload is the body. It is kept until the run waits for it',
    params: schema.ofRun.extend({ name: schema.name }),
    body: schema.anyJson,
    async handle(request) {
      const { client, params, asker, body } = request;
      await client.signal(params.id, asker, params.name, encode(body));
      return answerRun(request, params.id);
    },
  }),
  route({
    ...common,
    url: '/api/v1/runs/:id/replay',
    summary: 'Reopen a run at what failed or, with "from", start a linked new run at that step',
    query: schema.waiting,
    body: replayFields
      .extend({ from: schema.text.optional(), id: schema.name.optional().describe("The new run's id") })
      .refine(
        ({ from, items, stage, cause, rewind, inPlace }) =>
          from === undefined || !(items ?? stage ?? cause ?? rewind ?? inPlace),
        {
          path: ['from'],
          message:
            'a new run does all from that step on, so it takes no "items", "stage", "cause", "rewind" or "inPlace"',
        },
      )
      .refine(({ from, id }) => from !== undefined || id === undefined, {
        path: ['id'],
        message: 'only "from" starts a new run',
      }),
    answers: { 200: schema.run, 201: schema.run },
    async handle(request) {
      const { client, asker, params, query, body } = request;
      const definition = await corrected(request);
      if (body.from === undefined) {
        await replay(request, params.id, definition);
        return answerRun(request, params.id, query.wait);
      }
      const id = body.id ?? (await idFor(request, 'from', params.id));
      await client.fork(params.id, asker, body.from, id, definition);
      checkAdmitted(await client.run(id));
      return answerRun(request, id, query.wait, 201);
    },
  }),
  route({
    method: 'POST',
    url: '/api/v1/replays',
    summary: 'Replay many runs, with an outcome for each',
    role: 'run',
    body: replayFields.extend({ runs: z.array(schema.name).min(1).max(MAX_RUNS) }),
    answers: { 200: z.object({ data: z.array(z.object({ id: z.string(), error: z.string().nullable() })) }) },
    async handle(request) {
      const definition = await corrected(request);
      const refused = (error: unknown): string => {
        if (error instanceof Refusal || error instanceof NotFound) return error.message;
        throw error;
      };
      const data = [];
      for (const id of request.body.runs)
        data.push({ id, error: await replay(request, id, definition).then(() => null, refused) });
      return { data };
    },
  }),
];
