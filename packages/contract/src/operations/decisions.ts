import { z } from 'zod';
import { cursor, flag, itemName, limit, longText, name, ofRun, selection, serial, text } from '../fields.ts';
import type { Group } from '../operation.ts';
import { MAX_BATCH } from '../vocabulary.ts';

const answering = {
  role: 'run',
  scope: 'run',
  params: ofRun,
  body: z.strictObject({
    feedback: longText(1_000_000).optional().describe('A note, or the answer to a question'),
    step: text.optional().describe('Chooses among several approvals that wait, as "item" and "all" do'),
    item: itemName.optional(),
    all: z.boolean().optional(),
    approvals: z
      .array(z.string().regex(/^\d{1,15}-[\da-f]{16}$/, 'must be an id from the inbox'))
      .min(1)
      .max(MAX_BATCH)
      .optional()
      .describe('Exactly these, by their ids in the inbox. If one of them no longer waits, none is decided'),
  }),
  errors: ['not_found', 'refused', 'not_an_approver'],
} as const;

export const DECISIONS = {
  'inbox.list': {
    summary: 'List the approvals, questions and paused replays that the caller may decide, oldest run first',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/inbox',
    query: z
      .strictObject({
        everyone: flag.optional().describe('Also those that the caller may only read'),
        run: name.optional().describe('Only those of this run and of the runs below it'),
        item: serial.optional().describe("The id of one of the run's items"),
        ...{ cursor: cursor(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\.\d{1,15}$/), limit },
      })
      .refine(({ run, item }) => item === undefined || run !== undefined, { path: ['item'], message: 'needs "run"' }),
    output: (view) => view.page(view.inboxEntry),
    errors: ['not_found'],
  },
  'runs.approve': {
    ...answering,
    summary: 'Approve what a waiting step asks',
    route: 'POST /api/v1/runs/:run/approve',
    output: (view) => view.run,
  },
  'runs.reject': {
    ...answering,
    summary: 'Reject what a waiting step asks',
    route: 'POST /api/v1/runs/:run/reject',
    output: (view) => view.run,
  },
  'runs.signal': {
    summary: 'Send a signal, whose payload is the body. It is kept until the run waits for it',
    role: 'run',
    scope: 'run',
    route: 'POST /api/v1/runs/:run/signals/:name',
    params: ofRun.extend({ name }),
    body: 'json',
    output: (view) => view.run,
    errors: ['not_found', 'refused', 'idempotency_conflict'],
  },
  'runs.cancel': {
    summary: 'Cancel a run and its child runs',
    role: 'run',
    scope: 'run',
    route: 'POST /api/v1/runs/:run/cancel',
    params: ofRun,
    body: z.object({ reason: text.optional().describe('Kept with the run') }),
    output: (view) => view.run,
    errors: ['not_found', 'refused'],
  },
  'runs.cancelMany': {
    summary: 'Cancel many runs, parents first, with an outcome for each',
    role: 'run',
    scope: 'handler',
    route: 'POST /api/v1/cancellations',
    body: z.strictObject({ runs: selection, reason: text.optional() }),
    output: (view) => view.outcomes,
    errors: ['refused'],
  },
} satisfies Group;
