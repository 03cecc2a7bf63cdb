import { z } from 'zod';
import { flag, limit, name, ofRun, paging, runFilter, serial, text, waiting } from '../fields.ts';
import type { Group } from '../operation.ts';
import { MAX_BATCH } from '../vocabulary.ts';

const readingOne = { role: 'read', scope: 'run', params: ofRun, errors: ['not_found'] } as const;

export const RUNS = {
  'runs.list': {
    summary: 'List runs, newest first',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/runs',
    query: runFilter.extend({
      late: flag.optional().describe('Whether it has missed its deadline'),
      unfinished: flag.optional().describe('Whether it has yet to end'),
      hasItems: flag.optional().describe('Only runs with a fan-out'),
      isUnfinishedRoot: flag.optional().describe('Only runs without a parent that have not ended'),
      cursor: name.optional().describe('The id of the last run of the page before'),
      limit,
    }),
    output: (view) => view.page(view.runSummary),
  },
  'runs.get': {
    ...readingOne,
    summary: 'Read a run, with its inputs and its output',
    route: 'GET /api/v1/runs/:run',
    query: waiting,
    output: (view) => view.run,
  },
  'runs.getMany': {
    summary: 'Read many runs, with their inputs and outputs. With "wait", once all have ended',
    role: 'read',
    scope: 'handler',
    route: 'POST /api/v1/runs/read',
    query: waiting,
    body: z.strictObject({ ids: z.array(name).max(MAX_BATCH) }),
    output: (view) => view.list(view.run),
    errors: ['not_found'],
  },
  'runs.summary': {
    ...readingOne,
    summary: 'Read a run without its inputs and its output, which can be large',
    route: 'GET /api/v1/runs/:run/summary',
    query: waiting,
    output: (view) => view.runSummary,
  },
  'runs.output': {
    ...readingOne,
    summary: "Read a run's output alone, which is null unless it has completed",
    route: 'GET /api/v1/runs/:run/output',
    output: () => z.unknown(),
  },
  'runs.steps': {
    ...readingOne,
    summary: "Read a run's steps, its latest failures, its child runs, and who decided what",
    route: 'GET /api/v1/runs/:run/steps',
    output: (view) => view.runDetails,
  },
  'runs.children': {
    ...readingOne,
    summary: "List a run's child runs, oldest first",
    route: 'GET /api/v1/runs/:run/children',
    query: z.strictObject({ cursor: name.optional().describe('The id of the last run of the page before'), limit }),
    output: (view) => view.page(view.runSummary),
  },
  'runs.why': {
    ...readingOne,
    summary: 'Say why a run has not ended',
    route: 'GET /api/v1/runs/:run/why',
    output: (view) => view.why,
  },
  'runs.logs': {
    ...readingOne,
    summary: "Read a run's log, oldest first",
    route: 'GET /api/v1/runs/:run/logs',
    query: z
      .strictObject({
        ...paging,
        last: flag.optional().describe('Give the last page'),
        before: serial.optional().describe('Give the last page before this entry'),
        search: text
          .optional()
          .describe('Give the last lines whose step, item, level or message holds this, in any case'),
      })
      .refine(({ cursor, before, search }) => cursor === undefined || (before ?? search) === undefined, {
        path: ['cursor'],
        message: 'reads forwards, and "before" and "search" read backwards',
      }),
    output: (view) => view.logPage,
  },
  'runs.updates': {
    ...readingOne,
    summary: 'Poll for what has happened since a cursor; without one, from now on',
    route: 'GET /api/v1/runs/:run/updates',
    query: z.strictObject({ cursor: serial.optional(), waitMs: serial.max(5000).default(0) }),
    output: (view) => view.updates,
  },
  'runs.events': {
    ...readingOne,
    summary: 'Follow a run as server-sent events: run, attempt, log, and last end. It takes Last-Event-ID',
    route: 'GET /api/v1/runs/:run/events',
    output: 'events',
  },
  'runs.definition': {
    ...readingOne,
    summary: 'Read the file that a run follows, with its diagram',
    route: 'GET /api/v1/runs/:run/definition',
    output: (view) => view.definition,
  },
  'runs.attempts': {
    ...readingOne,
    summary: "List one step's attempts, or all outside fan-outs, newest first",
    route: 'GET /api/v1/runs/:run/attempts',
    query: z.strictObject({
      path: text.optional(),
      failed: flag.optional().describe('Only those with an error'),
      ...paging,
    }),
    output: (view) => view.page(view.attemptRecord),
  },
  'runs.attempt': {
    ...readingOne,
    summary: "Read an attempt's input and output",
    route: 'GET /api/v1/runs/:run/attempts/:entry',
    params: ofRun.extend({ entry: serial }),
    output: (view) => view.attemptValues,
  },
  'runs.variables': {
    ...readingOne,
    summary: "Read a run's variables as they are now, or as they were at a top-level step that it has left",
    route: 'GET /api/v1/runs/:run/variables',
    query: z.strictObject({ path: text.optional().describe('That step, or one inside it') }),
    output: (view) => view.variables,
  },
} satisfies Group;
