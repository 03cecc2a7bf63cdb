import { z } from 'zod';
import { limit, name, paging, runFilter, span, text, zone } from '../fields.ts';
import type { Group } from '../operation.ts';
import { BULK_OUTCOMES, MAX_BATCH, RUN_STATUSES } from '../vocabulary.ts';
import { choosing, correcting } from './replay.ts';

const beginning = {
  role: 'run',
  scope: 'handler',
  statuses: [200, 201],
  errors: ['idempotency_conflict', 'refused'],
} as const;
const ofBulk = { scope: 'handler', params: z.object({ bulk: name }), errors: ['not_found'] } as const;

const confirming = {
  confirm: z.boolean().optional().describe('Begin it. Without this, the answer only counts'),
  keep: z.boolean().optional().describe('Keep this count for an hour, and give its id as "counted"'),
  counted: name.optional().describe('The id of a kept count. Nothing is taken that was not in it'),
};
const rate = (usual: number) => z.number().min(0.001).max(10_000).default(usual).describe('At most this many a second');
const concurrency = (usual: number) =>
  z.int().min(1).max(MAX_BATCH).default(usual).describe('At most this many at work at once');
const filter = runFilter.refine(
  ({ zone, ...parts }) =>
    Object.values(parts)
      .flat()
      .some((part) => part !== undefined),
  'must choose the runs by something',
);

export const BULKS = {
  'bulks.replay': {
    ...beginning,
    summary:
      'Count the runs that a filter chooses, by default the failed ones, and with "confirm" replay them at a pace',
    route: 'POST /api/v1/bulks/replay',
    body: z
      .strictObject({
        ...{ filter, ...confirming, rate: rate(50), concurrency: concurrency(50), ...choosing, ...correcting },
        from: text.optional().describe('Start a linked new run at this step, for each run without a parent'),
      })
      .refine((body) => body.from === undefined || !Object.keys(choosing).some((field) => Reflect.get(body, field)), {
        path: ['from'],
        message: 'a new run does all from that step on, so it takes no choice of items or steps',
      }),
    output: (view) => view.bulkBegun,
    errors: [...beginning.errors, 'workflow_invalid'],
  },
  'bulks.cancel': {
    ...beginning,
    summary: 'Count the unfinished runs that a filter chooses, and with "confirm" cancel them at a pace',
    route: 'POST /api/v1/bulks/cancel',
    body: z.strictObject({ filter, ...confirming, rate: rate(200), reason: text.optional() }),
    output: (view) => view.bulkBegun,
  },
  'bulks.upgrade': {
    ...beginning,
    summary:
      'Count the unfinished runs of old versions that a filter chooses, and with "confirm" move them to the current ones at a pace',
    route: 'POST /api/v1/bulks/upgrade',
    body: z.strictObject({ filter, ...confirming, rate: rate(50) }),
    output: (view) => view.bulkBegun,
  },
  'bulks.backfill': {
    ...beginning,
    summary: 'Count the past ticks of a workflow that have no run, and with "confirm" start one for each, oldest first',
    scope: 'workflow',
    route: 'POST /api/v1/workflows/:workflow/backfills',
    params: z.object({ workflow: name }),
    body: z.strictObject({
      since: span.since.unwrap().describe("The first date, in the schedule's zone, or a time or an age"),
      until: span.until.describe('The last one, likewise. Default: now'),
      again: z.boolean().optional().describe('Also start the ticks that have had a run'),
      ...{ zone: zone.describe("The time zone of those dates. Default: each schedule's own"), ...confirming },
      ...{ rate: rate(50), concurrency: concurrency(3) },
    }),
    output: (view) => view.bulkBegun,
    errors: [...beginning.errors, 'workflow_not_found'],
  },
  'workflows.ticks': {
    summary: "Say what became of a workflow's ticks on each day of a month, also of those that have no run",
    role: 'read',
    scope: 'workflow',
    route: 'GET /api/v1/workflows/:workflow/ticks',
    params: z.object({ workflow: name }),
    query: z.strictObject({
      month: z
        .string()
        .regex(/^[2-8]\d{3}-(0[1-9]|1[0-2])$/, 'must be a month from the year 2000 on, such as 2026-03')
        .optional()
        .describe('Default: the present one'),
    }),
    output: (view) => view.tickMonth,
    errors: ['workflow_not_found', 'refused'],
  },
  'bulks.list': {
    summary: 'List the bulk actions, newest first',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/bulks',
    query: z.strictObject({ cursor: name.optional(), limit }),
    output: (view) => view.page(view.bulk),
  },
  'bulks.get': {
    ...ofBulk,
    summary: 'Say how far a bulk action has come',
    role: 'read',
    route: 'GET /api/v1/bulks/:bulk',
    output: (view) => view.bulkProgress,
  },
  'bulks.report': {
    ...ofBulk,
    summary: "Add up a bulk action's outcomes, and the statuses that its runs have now",
    role: 'read',
    route: 'GET /api/v1/bulks/:bulk/report',
    output: (view) => view.bulkReport,
  },
  'bulks.entries': {
    ...ofBulk,
    summary: 'List what a bulk action has done with each run or tick, in its order',
    role: 'read',
    route: 'GET /api/v1/bulks/:bulk/entries',
    query: z.strictObject({
      outcome: z.enum([...BULK_OUTCOMES, 'pending']).optional(),
      status: z.enum(RUN_STATUSES).optional(),
      ...paging,
    }),
    output: (view) => view.page(view.bulkEntry),
  },
  'bulks.stop': {
    ...ofBulk,
    summary: 'Stop a bulk action. It acts on no further run, and those under way go on',
    role: 'run',
    route: 'POST /api/v1/bulks/:bulk/stop',
    output: (view) => view.bulkProgress,
  },
  'bulks.advance': {
    ...ofBulk,
    summary: 'Do the next round of a bulk action, for a command that holds a data folder which no scheduler serves',
    role: 'run',
    params: undefined,
    body: ofBulk.params,
    output: (view) => view.bulkProgress,
  },
} satisfies Group;
