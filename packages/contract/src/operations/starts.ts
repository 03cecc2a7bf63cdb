import { z } from 'zod';
import { START_ERRORS } from '../errors.ts';
import { anyJson, fileName, jsonObject, name, text, waiting } from '../fields.ts';
import type { Group } from '../operation.ts';
import { MAX_BATCH } from '../vocabulary.ts';

const fields = {
  inputs: jsonObject.optional(),
  args: jsonObject.optional().describe('Another name for inputs'),
  id: name.optional().describe('An id for the run. A repeat starts nothing, and gives the same run'),
  ref: text.optional().describe('A branch, tag or version'),
  attributes: jsonObject.optional().describe('Labels to find the run by, beside those of its header'),
  debug: z.boolean().optional(),
  force: text.optional().describe("The reason for passing over the workflow's limits"),
};

const hasInputsOnce = (body: object): boolean => !('inputs' in body && 'args' in body);
const TWICE = { path: ['args'], message: 'give "inputs" or "args", not both' };

const startWith = <Shape extends z.ZodRawShape>(more: Shape) =>
  z.strictObject({ ...fields, ...more }).refine(hasInputsOnce, TWICE);
const start = startWith({});

export const STARTS = {
  'workflows.start': {
    summary: 'Start a run',
    role: 'run',
    scope: 'workflow',
    route: 'POST /api/v1/workflows/:workflow/runs',
    params: z.object({ workflow: name }),
    query: waiting,
    body: start,
    output: (view) => view.run,
    statuses: [201, 200],
    errors: ['workflow_not_found', ...START_ERRORS],
  },
  'workflows.startMany': {
    summary: 'Start many runs: all of them are stored, or none. One that a limit refuses has the status "rejected"',
    role: 'run',
    scope: 'workflow',
    route: 'POST /api/v1/workflows/:workflow/runs/batch',
    params: z.object({ workflow: name }),
    body: z.strictObject({ runs: z.array(start).max(MAX_BATCH) }),
    output: (view) => view.list(view.runSummary),
    errors: ['workflow_not_found', 'idempotency_conflict'],
  },
  'workflows.signal': {
    summary: 'Send a signal to the unfinished run of this id, or start the next one with it',
    role: 'run',
    scope: 'workflow',
    route: 'POST /api/v1/workflows/:workflow/runs/:run/signals/:name',
    params: z.object({ workflow: name, run: name, name }),
    body: z
      .strictObject({ ...fields, data: anyJson.optional().describe("The signal's payload") })
      .omit({ id: true, force: true })
      .refine(hasInputsOnce, TWICE),
    output: (view) => view.run,
    statuses: [201, 200],
    errors: ['workflow_not_found', ...START_ERRORS],
  },
  'workflows.startSource': {
    summary: 'Start a run of a workflow that is given as text',
    role: 'admin',
    scope: 'handler',
    route: 'POST /api/v1/runs',
    query: waiting,
    body: startWith({ source: z.string().describe('The text of a workflow file'), file: fileName }),
    output: (view) => view.run,
    statuses: [201, 200],
    errors: ['workflow_invalid', ...START_ERRORS],
  },
  'tools.start': {
    summary: 'Start what a tool of tools.json runs',
    role: 'run',
    scope: 'handler',
    route: 'POST /api/v1/tools/:tool/runs',
    params: z.object({ tool: name }),
    query: waiting,
    body: start,
    output: (view) => view.run,
    statuses: [201, 200],
    errors: ['not_found', ...START_ERRORS],
  },
  'scripts.start': {
    summary: 'Start a run of a script',
    role: 'admin',
    route: 'POST /api/v1/scripts/runs',
    query: waiting,
    body: startWith({ path: text.describe("From the workspace's root") }),
    output: (view) => view.run,
    statuses: [201, 200],
    errors: START_ERRORS,
  },
  'events.post': {
    summary: 'Post an event, which starts the workflows that have a trigger for its name',
    role: 'run',
    scope: 'handler',
    route: 'POST /api/v1/events',
    body: z.strictObject({ name, data: anyJson.optional() }),
    output: () => z.object({ id: z.string(), name: z.string() }),
    statuses: [201, 200],
    errors: ['idempotency_conflict'],
  },
} satisfies Group;
