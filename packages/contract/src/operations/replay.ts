import { z } from 'zod';
import { START_ERRORS } from '../errors.ts';
import { fileName, itemName, jsonObject, name, ofRun, replayModes, selection, text, waiting } from '../fields.ts';
import type { Group } from '../operation.ts';
import { MAX_BATCH } from '../vocabulary.ts';
import { itemFilter } from './ledger.ts';

const MAX_NAMED = 100_000;

export const choosing = {
  items: z.array(itemName).min(1).max(MAX_NAMED).optional().describe('Only these items'),
  stage: text.optional().describe('Only the items that failed at this stage'),
  cause: text.optional().describe('Only the items that failed with this cause'),
  fanOut: text.optional().describe('Only the items of this "parallel" step'),
  rewind: text.optional().describe('The step that failed items restart from'),
  inPlace: z.boolean().optional().describe('Replay although an "except" or "finally" with effects has run'),
  ...replayModes,
};
export const correcting = {
  source: z.string().optional().describe('A corrected workflow file, which needs the role "admin"'),
  file: fileName,
};
const ofOneFamily = {
  set: jsonObject.optional().describe('New values for variables of the one item in "items"'),
  dryRun: z.boolean().optional().describe('Give the plan, and change nothing'),
  plan: z.string().optional().describe("A plan's id. The replay is refused if it would now run more"),
  others: z.array(name).max(MAX_NAMED).optional().describe('Further runs of its family, to replay with it'),
  bulk: z.boolean().optional().describe('Leave out the runs that are not to be replayed by themselves'),
  ageMs: z.number().min(0).optional().describe('The same replay counts as this one if it was under way this long ago'),
};
const NOT_FOR_FORKS = Object.keys({ ...choosing, ...ofOneFamily });

export const REPLAY = {
  'runs.replay': {
    summary: 'Reopen a run at what failed, give the plan of that, or with "from" start a linked new run at a step',
    role: 'run',
    scope: 'run',
    route: 'POST /api/v1/runs/:run/replay',
    params: ofRun,
    query: waiting,
    body: z
      .strictObject({
        ...{ ...choosing, ...correcting, ...ofOneFamily },
        from: text.optional().describe('The step at which a linked new run starts'),
        id: name.optional().describe("The new run's id"),
      })
      .refine((body) => body.from === undefined || !NOT_FOR_FORKS.some((field) => Reflect.get(body, field)), {
        path: ['from'],
        message: `a new run does all from that step on, so it takes none of ${NOT_FOR_FORKS.join(', ')}`,
      })
      .refine(({ from, id }) => from !== undefined || id === undefined, {
        path: ['id'],
        message: 'only "from" starts a new run',
      }),
    output: (view) => z.union([view.run.extend({ replay: view.replayed.optional() }), view.replayPlan]),
    statuses: [200, 201],
    errors: ['not_found', 'refused', 'workflow_invalid', ...START_ERRORS],
  },
  'runs.replayMany': {
    summary: 'Replay many runs, each family once, with an outcome for each',
    role: 'run',
    scope: 'handler',
    route: 'POST /api/v1/replays',
    body: z.strictObject({ ...choosing, ...correcting, runs: selection }),
    output: (view) => view.outcomes,
    errors: ['workflow_invalid'],
  },
  'runs.recoverItems': {
    summary: `Retry, cancel or give up as many as ${MAX_BATCH} items, with an outcome for each`,
    role: 'run',
    scope: 'run',
    route: 'POST /api/v1/runs/:run/items/recover',
    params: ofRun,
    body: z
      .strictObject({
        action: z.enum(['retry', 'cancel', 'dead-letter']),
        ...itemFilter,
        items: z.array(itemName).min(1).max(MAX_BATCH, 'one request takes at most 1,000').optional(),
        ...replayModes,
        reason: text.optional(),
      })
      .refine(
        ({ state, stage, cause, fanOut, items }) => (state ?? stage ?? cause ?? fanOut ?? items) !== undefined,
        'choose items by "items", "state", "stage", "cause" or "fanOut"',
      ),
    output: (view) => view.recoveryReport,
    errors: ['not_found', 'refused'],
  },
} satisfies Group;
