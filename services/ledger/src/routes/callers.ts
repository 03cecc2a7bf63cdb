// Routes for programs that were written to call something else: Revka and Deplite.
import { jsonWith, type RunView } from '@stepwell/app';
import { z } from 'zod';
import { Problem } from '../problem.ts';
import { Answer, type Request, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';
import { published, startRun } from '../starting.ts';

const JOB_STATUSES: Record<RunView['status'], string> = {
  queued: 'queued',
  running: 'running',
  waiting: 'running',
  completed: 'success',
  failed: 'failed',
  cancelled: 'canceled',
  rejected: 'rejected',
};

const job = z.looseObject({
  jobId: z.string(),
  status: z.string(),
  exitCode: z.int().nullable(),
  errorMessage: z.string().nullable(),
  output: schema.anyJson,
});

async function answerJob(
  { client }: Request,
  { id, status, error, ...run }: RunView,
  more: object = {},
): Promise<Answer> {
  const output = status === 'completed' ? (await client.values(id)).output : null;
  const fields = {
    jobId: id,
    status: error?.code === 'timeout' ? 'timeout' : JOB_STATUSES[status],
    statusUrl: `/v1/jobs/${encodeURIComponent(id)}`,
    exitCode: status === 'completed' ? 0 : status === 'failed' ? (error?.exitCode ?? -1) : null,
    errorMessage: error?.message ?? null,
    reason: error?.code ?? null,
    queuedAt: run.createdAt,
    startedAt: run.startedAt,
    finishedAt: run.finishedAt,
    ...more,
  };
  return new Answer(200, jsonWith(fields, { output }));
}

export const CALLER_ROUTES: readonly Route[] = [
  route({
    method: 'POST',
    url: '/api/workflows/run/:name',
    summary: 'Start a run, as Revka does',
    role: 'run',
    params: schema.ofWorkflow,
    body: z.object({
      inputs: schema.jsonObject.optional(),
      cwd: schema.text.optional().describe("Where a graph file's commands run"),
      target_step_id: z.literal('', 'is not supported: the whole workflow would run').optional(),
    }),
    answers: { 200: z.object({ run_id: z.string(), workflow: z.string(), status: z.literal('pending') }) },
    async handle(request) {
      const { run } = await startRun(request, await published(request, request.params.name), request.body);
      return { run_id: run.id, workflow: run.workflow, status: 'pending' };
    },
  }),
  route({
    method: 'POST',
    url: '/v1/triggers/:name/run',
    summary: 'Start a run, as Deplite does',
    role: 'run',
    params: schema.ofWorkflow,
    // A bare "?wait" waits for as long as a request may.
    query: z.object({
      wait: z.preprocess((given) => (given === '' || given === 'true' ? schema.MAX_WAIT_SECONDS : given), schema.wait),
    }),
    body: z.object({
      workflowName: schema.name.optional(),
      params: schema.jsonObject.optional(),
      ref: schema.text.optional(),
      debug: z.boolean().optional(),
    }),
    answers: { 200: job },
    async handle(request) {
      const { workflowName = request.params.name, params: inputs, ref, debug } = request.body;
      const { wait } = request.query;
      const started = await startRun(request, await published(request, workflowName), { inputs, ref, debug });
      request.releaseBody();
      const run = wait > 0 ? await request.client.run(started.run.id, wait * 1000, request.signal) : started.run;
      return answerJob(request, run, { idempotent: !started.isNew, timedOut: wait > 0 && !run.finishedAt });
    },
  }),
  route({
    method: 'GET',
    url: '/v1/jobs/:id',
    summary: 'Read a run, as Deplite does',
    role: 'read',
    params: schema.ofRun,
    answers: { 200: job },
    async handle(request) {
      const run = await request.client.find(request.params.id);
      if (!run) throw new Problem(404, 'job_not_found', `There is no run "${request.params.id}".`);
      return answerJob(request, run);
    },
  }),
];
