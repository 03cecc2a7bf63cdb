// For callers that were not written for Stepwell. They may send more than is declared, so no schema here is strict.
import { z } from 'zod';
import { START_ERRORS } from '../errors.ts';
import { jsonObject, name, ofRun, text, wait } from '../fields.ts';
import type { Group } from '../operation.ts';
import { MAX_WAIT_SECONDS } from '../vocabulary.ts';

const starting = {
  role: 'run',
  scope: 'workflow',
  params: z.object({ workflow: name }),
  query: z.object({}),
  errors: ['workflow_not_found', ...START_ERRORS],
} as const;

/** A bare "?wait" waits for as long as a request may. */
const readWait = (given?: number | string) => (given === '' || given === 'true' ? MAX_WAIT_SECONDS : given);

export const INTEGRATIONS = {
  'webhooks.deliver': {
    ...starting,
    summary:
      'Start or signal a run from a webhook. A GitHub, Stripe or Standard Webhooks signature may stand for a token',
    route: 'POST /hooks/:workflow',
    acceptsSignature: true,
    body: 'bytes',
    output: () => z.object({ id: z.string().nullable(), ignored: z.string().optional() }),
    statuses: [200, 201, 202],
    errors: [...starting.errors, 'signature_invalid', 'not_callable', 'not_found'],
  },
  'revka.start': {
    ...starting,
    summary: 'Start a run, as Revka does',
    route: 'POST /api/workflows/run/:workflow',
    body: z.object({
      inputs: jsonObject.optional(),
      cwd: text.optional().describe("Where a graph file's commands run"),
      target_step_id: z.literal('', 'is not supported: the whole workflow would run').optional(),
    }),
    output: () => z.object({ run_id: z.string(), workflow: z.string(), status: z.literal('pending') }),
  },
  'deplite.start': {
    ...starting,
    summary: 'Start a run, as Deplite does',
    route: 'POST /v1/triggers/:workflow/run',
    query: z.object({ wait: z.preprocess(readWait, wait) }),
    body: z.object({
      workflowName: name.optional(),
      params: jsonObject.optional(),
      ref: text.optional(),
      debug: z.boolean().optional(),
    }),
    output: (view) => view.job.extend({ idempotent: z.boolean(), timedOut: z.boolean() }),
  },
  'deplite.job': {
    summary: 'Read a run, as Deplite does',
    role: 'read',
    scope: 'handler',
    route: 'GET /v1/jobs/:run',
    params: ofRun,
    query: z.object({}),
    output: (view) => view.job,
    errors: ['job_not_found'],
  },
} satisfies Group;
