import { parentsFirst } from '@stepwell/app';
import { encode } from '@stepwell/expressions';
import { z } from 'zod';
import { type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';
import { answerRun } from '../starting.ts';

const common = { method: 'POST', role: 'run', params: schema.ofRun, answers: { 200: schema.run } } as const;

const answering = (verb: 'approve' | 'reject'): Route =>
  route({
    ...common,
    url: `/api/v1/runs/:id/${verb}`,
    summary: `Answer a human.approve step: ${verb}`,
    body: z.strictObject({
      feedback: schema.text.optional(),
      step: schema.text.optional(),
      item: schema.itemName.optional(),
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
    method: 'POST',
    url: '/api/v1/cancellations',
    summary: 'Cancel many runs, parents first, with an outcome for each',
    role: 'run',
    body: z.strictObject({ runs: schema.selection }),
    answers: { 200: schema.outcomes },
    async handle({ client, asker, body }) {
      const found = (await client.findAll(body.runs)).filter((run) => run !== undefined);
      for (const { id } of parentsFirst(found)) await client.cancel(id, asker);
      return schema.outcomesOf(body.runs, new Map(found.map(({ id }) => [id, null])));
    },
  }),
];
