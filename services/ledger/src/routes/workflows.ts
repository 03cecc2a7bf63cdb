import { readLimits, summaryOf, toDefinitionView } from '@stepwell/app';
import { checkOptions, type Definition } from '@stepwell/engine';
import type { Limits, ValueMap } from '@stepwell/expressions';
import { checkInputs, InputError } from '@stepwell/language';
import { z } from 'zod';
import { badRequest, type Problem } from '../problem.ts';
import { type Answer, type Request, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';
import { answerRun, compiled, published, type Start, startRun, startRuns } from '../starting.ts';

const fields = {
  inputs: schema.jsonObject.optional(),
  args: schema.jsonObject.optional().describe('Another name for inputs'),
  id: schema.name.optional().describe("The run's id. A repeat gives the same run"),
  ref: schema.text.optional(),
  debug: z.boolean().optional(),
  force: schema.text.optional().describe("The reason for passing over the workflow's limits"),
};
type Written = Start & { readonly args?: ValueMap };

const hasOneName = ({ inputs, args }: Written): boolean => !inputs || !args;
const BOTH = { path: ['args'], message: 'give "inputs" or "args", not both' };
const start = z.strictObject(fields).refine(hasOneName, BOTH);
const toStart = (written: Written): Start => ({ ...written, inputs: written.inputs ?? written.args });
const answers = { 201: schema.run, 200: schema.run.describe('The run that an earlier request started') };

async function startAndAnswer(
  request: Request<unknown, { wait: number }, Written>,
  definition: Definition,
): Promise<Answer> {
  const { run, isNew } = await startRun(request, definition, toStart(request.body));
  return answerRun(request, run.id, request.query.wait, isNew ? 201 : 200);
}

const faultOfRun = (at: number, detail: string): Problem => badRequest([{ field: `runs.${at}`, detail }]);

function checkIds(starts: readonly Start[]): void {
  const ids = new Set<string>();
  const at = starts.findIndex(({ id }) => id !== undefined && ids.size === ids.add(id).size);
  if (at >= 0) throw faultOfRun(at, 'an earlier run of the batch has this id');
}

/** Says which run of a refused batch is at fault. */
function checkEach({ program }: Definition, starts: readonly Start[], limits: Limits): void {
  for (const [at, one] of starts.entries()) {
    try {
      checkOptions(program, one);
      checkInputs(program, one.inputs ?? new Map(), limits);
    } catch (error) {
      throw error instanceof InputError ? faultOfRun(at, error.message) : error;
    }
  }
}

export const WORKFLOW_ROUTES: readonly Route[] = [
  route({
    method: 'GET',
    url: '/api/v1/workflows',
    summary: 'List the workflows that can be started by name',
    role: 'read',
    answers: { 200: schema.pageOf(schema.workflow) },
    handle: async ({ client }) => ({ data: await client.workflows(), next: null }),
  }),
  route({
    method: 'GET',
    url: '/api/v1/workflows/:name',
    summary: "Read a workflow's file, with its inputs and its diagram",
    role: 'read',
    params: schema.ofWorkflow,
    answers: { 200: schema.definition },
    handle: async (request) => toDefinitionView(await published(request, request.params.name)),
  }),
  route({
    method: 'GET',
    url: '/api/v1/workflows/:name/limits',
    summary: "Say how a workflow's concurrency, cooldown and bucket stand",
    role: 'read',
    params: schema.ofWorkflow,
    answers: {
      200: z.object({
        concurrency: z.object({ limit: z.int(), isPerKey: z.boolean(), held: z.int(), queued: z.int() }).nullable(),
        cooldownMs: z.number().nullable(),
        bucket: z.object({ capacity: z.int(), tokenMs: z.number(), tokens: z.int() }).nullable(),
        refusal: z.string().nullable().describe('Why a run that started now would be rejected'),
      }),
    },
    handle: async (request) => readLimits(request.engine.db, await published(request, request.params.name)),
  }),
  route({
    method: 'POST',
    url: '/api/v1/workflows/:name/runs',
    summary: 'Start a run',
    role: 'run',
    params: schema.ofWorkflow,
    query: schema.waiting,
    body: start,
    answers,
    handle: async (request) => startAndAnswer(request, await published(request, request.params.name)),
  }),
  route({
    method: 'POST',
    url: '/api/v1/tools/:name/runs',
    summary: 'Start what a tool of tools.json runs',
    role: 'run',
    params: schema.ofWorkflow,
    query: schema.waiting,
    body: start,
    answers,
    handle: async (request) => startAndAnswer(request, await request.client.layers.tool(request.params.name)),
  }),
  route({
    method: 'POST',
    url: '/api/v1/workflows/:name/runs/batch',
    summary: 'Start many runs: all of them are stored, or none. One that a limit refuses has the status "rejected"',
    role: 'run',
    params: schema.ofWorkflow,
    body: z.strictObject({ runs: z.array(start).max(schema.MAX_BATCH) }),
    answers: { 200: z.object({ data: z.array(schema.runSummary) }) },
    async handle(request) {
      const [definition, starts] = [await published(request, request.params.name), request.body.runs.map(toStart)];
      checkIds(starts);
      const started = await startRuns(request, definition, starts).catch((error) => {
        if (error instanceof InputError) checkEach(definition, starts, request.workspace.settings.limits);
        throw error;
      });
      return { data: started.map(({ run }) => summaryOf(run)) };
    },
  }),
  route({
    method: 'POST',
    url: '/api/v1/runs',
    summary: 'Start a run of a workflow that is given as text',
    role: 'admin',
    query: schema.waiting,
    body: z.strictObject({ ...fields, ...schema.workflowText }).refine(hasOneName, BOTH),
    answers,
    handle: async (request) => startAndAnswer(request, await compiled(request, request.body.source, request.body.file)),
  }),
];
