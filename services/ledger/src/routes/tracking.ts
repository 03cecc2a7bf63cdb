import { tracking } from '@stepwell/app';
import * as store from '@stepwell/store';
import { z } from 'zod';
import { page, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';
import * as answer from './tracking-schemas.ts';

const SHOWN_ATTENTION = 50;

const some = schema.text.optional();
const ofId = z.object({ id: schema.name });
const scope = { workflow: some, run: some };
const attentionQuery = z.strictObject({ ...scope, limit: schema.limit.default(SHOWN_ATTENTION) });

export const TRACKING_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    url: '/api/v1/tracking',
    summary: "Add up the scripts' ledger, for one workflow or run or for all",
    role: 'read',
    query: attentionQuery,
    answers: { 200: answer.overview },
    handle: (request) => tracking.readOverview(request, request.query, request.query.limit),
  }),
  route({
    method: 'GET',
    url: '/api/v1/tracking/attention',
    summary: 'List the tracked items and runs that need a person, the gravest first',
    role: 'read',
    query: attentionQuery,
    answers: { 200: z.object({ data: answer.attention }) },
    handle: async (request) => ({ data: await tracking.readAttention(request, request.query, request.query.limit) }),
  }),
  route({
    method: 'GET',
    url: '/api/v1/tracking/causes',
    summary: 'Group the dead and failed tracked items by stage and cause, the commonest first',
    role: 'read',
    query: attentionQuery,
    answers: {
      200: z.object({
        data: z.array(z.object({ stage: z.string(), state: z.string(), cause: z.string(), count: z.int() })),
      }),
    },
    handle: async ({ engine, query: { limit, ...filter } }) => ({
      data: await store.listTrackedCauses(engine.db, filter, limit),
    }),
  }),
  route({
    method: 'GET',
    url: '/api/v1/tracking/graph',
    summary: "Give the moves that a workflow's tracked items have made, against its schema",
    role: 'read',
    query: z.strictObject({ ...scope, workflow: schema.text }),
    answers: { 200: answer.graph },
    handle: (request) => tracking.readGraph(request, request.query),
  }),
  route({
    method: 'GET',
    url: '/api/v1/tracking/runs',
    summary: 'List tracked runs, newest first',
    role: 'read',
    query: z.strictObject({
      ...{ workflow: some, status: z.enum(store.TRACKED_RUN_STATUSES).optional() },
      ...{ cursor: some, limit: schema.limit },
    }),
    answers: { 200: schema.pageOf(answer.run) },
    async handle({ engine, query: { cursor, limit, ...filter } }) {
      const runs = await store.listTrackedRuns(engine.db, filter, { after: cursor, limit: limit + 1 });
      return page(runs.map(tracking.toRun), limit, ({ id }) => id);
    },
  }),
  route({
    method: 'GET',
    url: '/api/v1/tracking/runs/:id',
    summary: 'Read a tracked run',
    role: 'read',
    params: ofId,
    answers: { 200: answer.run },
    handle: (request) => tracking.getRun(request, request.params.id),
  }),
  route({
    method: 'POST',
    url: '/api/v1/tracking/runs/:id/cancel',
    summary: 'Mark a tracked run that has not ended as cancelled; its items stay as they are',
    role: 'run',
    params: ofId,
    body: z.strictObject({ reason: some }),
    answers: { 200: answer.run },
    async handle(request) {
      const run = await tracking.getRun(request, request.params.id);
      return run.finishedAt ? run : tracking.endRun(request, run.id, 'cancelled', { error: request.body.reason });
    },
  }),
];
