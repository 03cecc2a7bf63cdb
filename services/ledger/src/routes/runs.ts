import { type LogView, summaryOf } from '@stepwell/app';
import { stringifyExact } from '@stepwell/sdk/json';
import { RUN_STATUSES } from '@stepwell/store';
import { z } from 'zod';
import { parsePart } from '../parse.ts';
import { Answer, page, type Request, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';
import { answerRun } from '../starting.ts';

const POLL_MS = 250;
const MAX_POLL_MS = 5000;
const KEEP_ALIVE_MS = 15_000;
const PART_LENGTH = 64 * 1024;

/** Each attempt and log line has its entry as its id, so a caller that comes back misses and repeats none. */
async function* events({ client, params, signal }: Request<{ id: string }>, from: number): AsyncGenerator<string> {
  let [told, sentAt] = ['', performance.now()];
  for (let cursor = from, waitMs = 0; !signal.aborted; waitMs = POLL_MS) {
    const { run, attempts, logs, hasMore, ...next } = await client.updates(params.id, cursor, waitMs);
    const entries = [...attempts, ...logs].sort((a, b) => a.entry - b.entry);
    const parts = entries.map(
      (one) => `id: ${one.entry}\nevent: ${'level' in one ? 'log' : 'attempt'}\ndata: ${stringifyExact(one)}\n\n`,
    );
    const [summary, isOver] = [stringifyExact(summaryOf(run)), run.finishedAt !== null && !hasMore];
    if (!hasMore && summary !== told)
      parts.push(`id: ${next.cursor}\nevent: ${isOver ? 'end' : 'run'}\ndata: ${summary}\n\n`);
    if (!hasMore) told = summary;
    if (parts.length > 0 || performance.now() - sentAt > KEEP_ALIVE_MS) {
      yield parts.join('') || ':\n\n';
      sentAt = performance.now();
    }
    if (isOver) return;
    cursor = next.cursor;
  }
}

/** `{"data": […]}`, in parts that are each worth a write. */
async function* asData(elements: AsyncIterable<string>): AsyncGenerator<string> {
  let [text, separator] = ['{"data":[', ''];
  for await (const element of elements) {
    text += separator + element;
    separator = ',';
    if (text.length < PART_LENGTH) continue;
    yield text;
    text = '';
  }
  yield `${text}]}`;
}

export const RUN_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    url: '/api/v1/runs',
    summary: 'List runs, newest first',
    role: 'read',
    query: z.strictObject({
      workflow: schema.name.optional(),
      status: z.enum(RUN_STATUSES).optional(),
      hasItems: z.stringbool().optional().describe('Only runs with a fan-out'),
      cursor: schema.name.optional(),
      limit: schema.limit,
    }),
    answers: { 200: schema.pageOf(schema.runSummary) },
    async handle({ client, query: { cursor, limit, ...filter } }) {
      const runs = await client.runs({ ...filter, after: cursor, limit: limit + 1 });
      return page(runs.map(summaryOf), limit, ({ id }) => id);
    },
  }),
  route({
    method: 'GET',
    url: '/api/v1/runs/:id',
    summary: 'Read a run, with its inputs and its output',
    role: 'read',
    params: schema.ofRun,
    query: schema.waiting,
    answers: { 200: schema.run },
    handle: (request) => answerRun(request, request.params.id, request.query.wait),
  }),
  route({
    method: 'POST',
    url: '/api/v1/runs/read',
    summary: 'Read many runs, with their inputs and outputs. With "wait", once all have ended',
    role: 'read',
    query: schema.waiting,
    body: z.strictObject({ ids: z.array(schema.name).max(schema.MAX_BATCH) }),
    answers: { 200: z.object({ data: z.array(schema.run) }) },
    async handle({ client, body, query, signal }) {
      const runs = await client.awaitRuns(body.ids, query.wait * 1000, signal);
      return new Answer(200, asData(client.jsonOf(runs)));
    },
  }),
  route({
    method: 'GET',
    url: '/api/v1/runs/:id/steps',
    summary: "Read a run's steps, its latest failures, its child runs, and who decided what",
    role: 'read',
    params: schema.ofRun,
    answers: {
      200: z.object({
        file: z.string(),
        steps: z.array(
          z.looseObject({
            path: z.string(),
            name: z.string(),
            line: z.int(),
            does: z.string(),
            counts: z.record(z.string(), z.int()),
          }),
        ),
        failures: z.array(schema.attempt),
        decisions: z.array(
          z.object({ at: z.iso.datetime(), by: z.string(), action: z.string(), details: z.looseObject({}) }),
        ),
        diagnostics: z.array(z.object({ path: z.string(), message: z.string() })),
        children: z.array(schema.runSummary),
        unreadSignals: z.array(z.object({ name: z.string(), count: z.int() })),
      }),
    },
    handle: ({ client, params }) => client.details(params.id),
  }),
  route({
    method: 'GET',
    url: '/api/v1/runs/:id/why',
    summary: 'Say why a run has not ended',
    role: 'read',
    params: schema.ofRun,
    answers: { 200: schema.why },
    handle: ({ client, params }) => client.why(params.id),
  }),
  route({
    method: 'GET',
    url: '/api/v1/runs/:id/logs',
    summary: "Read a run's log, oldest first",
    role: 'read',
    params: schema.ofRun,
    query: z.strictObject({
      cursor: schema.serial.default(0),
      limit: schema.limit,
      last: z.stringbool().default(false).describe('Give the last page'),
    }),
    answers: { 200: schema.pageOf(schema.logLine) },
    async handle({ client, params: { id }, query: { cursor, limit, last } }) {
      const lines = await (last ? (await client.inspect(id)).lastLogs(limit) : client.logs(id, cursor, limit + 1));
      return page<LogView>(lines, limit, ({ entry }) => entry);
    },
  }),
  route({
    method: 'GET',
    url: '/api/v1/runs/:id/updates',
    summary: 'Poll for what has happened since a cursor; without one, from now on',
    role: 'read',
    params: schema.ofRun,
    query: z.strictObject({ cursor: schema.serial.optional(), waitMs: schema.serial.max(MAX_POLL_MS).default(0) }),
    answers: {
      200: z.object({
        run: schema.runSummary,
        attempts: z.array(schema.attempt),
        logs: z.array(schema.logLine),
        cursor: z.int(),
        hasMore: z.boolean(),
      }),
    },
    async handle({ client, params, query }) {
      const updates = await client.updates(params.id, query.cursor ?? null, query.waitMs);
      return { ...updates, run: summaryOf(updates.run) };
    },
  }),
  route({
    method: 'GET',
    url: '/api/v1/runs/:id/events',
    summary: 'Follow a run as server-sent events: run, attempt, log, and last end. It takes Last-Event-ID',
    role: 'read',
    params: schema.ofRun,
    answers: { 200: z.string().describe('text/event-stream') },
    async handle(request) {
      const from = parsePart('Last-Event-ID', schema.serial, request.headers['last-event-id'] ?? 0) as number;
      await request.client.run(request.params.id);
      return new Answer(200, events(request, from), { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' });
    },
  }),
];
