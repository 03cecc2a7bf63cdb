import { z } from 'zod';
import { REASON_KINDS, RUN_STATUSES } from '../vocabulary.ts';
import { flag, int, list, type Of, page, someText, someTime, text, texts, time } from './basics.ts';

export const failure = z.looseObject({
  ...{ code: text, message: text },
  step: someText.describe('Null where the run as a whole failed, as on its timeout'),
  ...{ path: text.nullish(), line: int.nullish() },
  exitCode: int.optional().describe('Of a shell step'),
  retryAt: time.optional().describe('When a rejected run may be tried again'),
});
export type ErrorView = Of<typeof failure>;

export const runSummary = z.object({
  ...{ id: text, workflow: text, status: z.enum(RUN_STATUSES), parent: someText },
  root: someText.describe('The run at the top of its family, where that is another'),
  version: text.describe("Of its workflow's file"),
  attributes: z.record(text, text),
  startedBy: someText.describe('The caller that started it, or what led to it'),
  ...{ deadline: someTime, isLate: flag },
  ...{ ref: someText, debug: flag },
  force: someText.describe('The reason that was given for forcing it'),
  origin: z.object({ run: text, step: text }).nullable().describe('The run and the step that it was forked from'),
  takenOverBy: someText.describe('The fork that does the rest of its work'),
  unseen: z
    .array(z.object({ run: text, step: text, items: int, steps: texts, message: text }))
    .describe('The steps that have not seen items which a replay with "itemsOnly" has mended'),
  trigger: z
    .object({ kind: z.enum(['cron', 'entity', 'event', 'run', 'queue']), subject: text })
    .nullable()
    .describe("What started it, where a trigger did: a tick's time, a revision's kref, a run's id, or a name"),
  ...{ traceparent: someText, traceId: text },
  traceUrl: someText.describe('Where its trace is shown, if the service has STEPWELL_TRACE_URL'),
  hasLogs: flag.describe('False once "log_retention" has dropped them'),
  ...{ isCancelling: flag, error: failure.nullable() },
  progress: z
    .array(z.object({ path: text, total: int, done: int, failed: int, running: int, batched: int.optional() }))
    .describe(
      'The fan-outs and loops that are under way. "done" counts the failed ones too, and "running" those that are "batched"',
    ),
  ...{ createdAt: time, startedAt: someTime, finishedAt: someTime },
});
export type RunView = Of<typeof runSummary>;

export const run = runSummary.extend({ inputs: z.unknown().meta({ type: 'object' }), output: z.unknown() });
export type RunWithValues = Of<typeof run>;

export const outcomes = list(z.object({ id: text, error: someText }));

const attemptStatus = z.enum(['completed', 'failed', 'retried', 'interrupted', 'cancelled', 'skipped']);
const attempt = z.object({
  ...{ entry: int, path: text, item: someText, status: attemptStatus, attempt: int.nullable(), durationMs: z.number() },
  isReplayed: flag.describe('A replay has gone on from it, so it no longer says how its step stands'),
  error: failure.nullable(),
});
export type AttemptView = Of<typeof attempt>;

export const attemptRecord = attempt.extend({ at: time.describe('When it ended') });
export type AttemptRecord = Of<typeof attemptRecord>;

export const attemptValues = z.object({ input: z.unknown(), output: z.unknown() });

export const logLine = z.object({ entry: int, at: time, path: text, item: someText, level: text, message: text });
export type LogView = Of<typeof logLine>;

export const logPage = page(logLine).extend({
  earlier: int
    .nullish()
    .describe('Of a last page: the "before" of the page before it. A search can give one with few lines or none'),
});
export type LogPage = Of<typeof logPage>;

const ACTIVITIES = [
  'running',
  'queued',
  'sleeping',
  'backingOff',
  'awaitingChild',
  'waiting',
  'locked',
  'throttled',
] as const;
const step = z.object({
  ...{ path: text, name: text, line: int },
  depth: int.describe('How many named steps it is inside of'),
  does: text.describe('The action of a call; otherwise the kind of step'),
  isInstant: flag.describe('It has no effect and contains no step, so it takes no time worth showing'),
  counts: z
    .partialRecord(z.enum([...attemptStatus.options, ...ACTIVITIES, 'replayed']), int)
    .describe('Of all its executions. "replayed" counts the failures that a replay has gone on from'),
  startedAt: someTime,
  finishedAt: someTime.describe('When the last thing happened in the step or inside it'),
  wakesAt: someTime.describe('When the first of its sleeps or retries is due'),
});
export type StepView = z.output<typeof step>;

export const runDetails = z.object({
  ...{ file: text, steps: z.array(step) },
  build: someText.describe('The build that it is pinned to'),
  stepProgress: z
    .array(z.object({ path: text, item: someText, attempt: int, at: time, value: z.unknown() }))
    .describe('What the actions of steps that have not completed reported last, newest first, for up to 20 of them'),
  failures: z.array(attempt).describe('The latest ones, newest first'),
  decisions: z.array(z.object({ at: time, by: text, action: text, details: z.record(text, z.unknown()) })),
  cancellation: z
    .object({ at: time, by: text, reason: someText, run: text })
    .nullable()
    .describe('Who cancelled it, or the run above it, and why'),
  diagnostics: z
    .array(z.object({ path: text, message: text }))
    .describe('Likely mistakes that expressions passed over'),
  children: z.array(runSummary).describe('The first ones'),
  unreadSignals: z.array(z.object({ name: text, count: int })).describe('Those that no step of an ended run has read'),
});
export type RunDetails = Of<typeof runDetails>;

export const updates = z.object({
  ...{ run: runSummary, attempts: z.array(attempt), logs: z.array(logLine) },
  ...{ cursor: int.describe('Pass it to the next call'), hasMore: flag },
});
export type Updates = Of<typeof updates>;

const values = z.array(z.object({ name: text, json: someText.describe('Null past 100 kB'), bytes: int }));
export const variables = z.object({
  note: text.describe('Says of which moment they are'),
  variables: values,
  branches: z
    .array(z.object({ step: text, item: someText, variables: values }))
    .describe('The own variables of the first branches and items that are under way'),
});
export type VariablesView = Of<typeof variables>;

const reason = z.object({
  ...{ kind: z.enum(REASON_KINDS), message: text },
  run: text.describe('The run that waits: this one, or a child of it'),
  step: text.optional(),
  count: int.optional().describe("How many of the step's items wait so"),
  subject: text
    .optional()
    .describe(
      "A signal's name, an approval's message, the name of a queue, a build or a paused workflow, a pause's id, or a lock's or a throttle's key",
    ),
  wantsText: flag.optional().describe('The approval is a question, which its feedback answers'),
  isStuck: flag.optional().describe('No process is doing the work that would end the wait'),
  approvers: texts.optional().describe('Who may decide: names of tokens, user:NAME and group:NAME'),
  allowSelf: flag.optional().describe('Whoever started the run may decide'),
  until: time.optional(),
});
export type Reason = Of<typeof reason>;

export const why = z.object({
  answer: text.describe('The message of the reason that most needs someone'),
  reasons: z.array(reason),
  isDue: flag.describe('One of its timers is due, so it moves on as soon as a process works for it'),
});
export type Why = Of<typeof why>;

export const inboxEntry = z.object({
  ...{ kind: z.enum(['approval', 'question', 'pause']), run: text, workflow: text, step: someText, item: someText },
  id: text.describe('Names it in its run, for "approvals". It changes if the question does'),
  plan: someText.describe('Of a pause: a replay in place that gives it as "plan" answers that pause'),
  ...{ message: text, since: someTime, until: someTime.describe('When it times out') },
  deciders: someText.describe('A sentence on who may decide it, unless anyone may'),
  obstacle: someText.describe('Why the caller may not decide it'),
});
export type InboxEntry = Of<typeof inboxEntry>;

export const job = z.object({
  ...{ jobId: text, status: text, statusUrl: text, exitCode: int.nullable(), errorMessage: someText, reason: someText },
  ...{ queuedAt: time, startedAt: someTime, finishedAt: someTime, output: z.unknown() },
});
