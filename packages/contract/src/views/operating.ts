import { z } from 'zod';
import { BULK_ACTIONS, BULK_OUTCOMES, BULK_STATUSES, RUN_STATUSES } from '../vocabulary.ts';
import { flag, int, type Of, someText, someTime, text, texts, time } from './basics.ts';

export const pause = z.object({
  ...{ workflow: text, schedule: flag.describe('Only the ticks of its schedules are paused') },
  ...{ by: text, reason: text, at: time },
});
export type PauseView = Of<typeof pause>;

export const bulk = z.object({
  ...{ id: text, action: z.enum(BULK_ACTIONS), status: z.enum(BULK_STATUSES), by: text, stoppedBy: someText },
  request: z.record(text, z.unknown()).describe('What was asked for'),
  workflows: texts,
  ...{ total: int, reached: int.describe('How many of its runs or ticks it has dealt with') },
  ...{ createdAt: time, finishedAt: someTime },
});
export type BulkView = Of<typeof bulk>;

export const bulkProgress = bulk.extend({
  underWay: texts.describe('The ids of the first runs that it is waiting for'),
  obstacle: z
    .object({ run: someText, message: text })
    .nullable()
    .describe("What else keeps a backfill's next tick waiting"),
});
export type BulkProgress = Of<typeof bulkProgress>;

export const bulkReport = bulk.extend({
  outcomes: z.record(z.enum([...BULK_OUTCOMES, 'pending']), int),
  statuses: z.partialRecord(z.enum(RUN_STATUSES), int).describe('Of the runs that it has acted on, as they are now'),
});
export type BulkReport = Of<typeof bulkReport>;

export const bulkBegun = z.object({
  count: int.describe('The runs or ticks that it is for'),
  sample: texts.describe('The ids or the times of a few of them'),
  notes: texts.describe('What it leaves out, a sentence each'),
  counted: text.optional().describe('With "keep", where there is something to do: the id of this count'),
  bulk: bulk.nullable().describe('Null without "confirm", and where there is nothing to do'),
});
export type BulkBegun = Of<typeof bulkBegun>;

export const bulkEntry = z.object({
  ...{ position: int, run: someText, tick: someTime, outcome: z.enum([...BULK_OUTCOMES, 'pending']) },
  message: someText.describe('Why it was skipped or refused'),
  status: z.enum(RUN_STATUSES).nullable().describe("The run's status now"),
});
export type BulkEntryView = Of<typeof bulkEntry>;

const tickDay = z.object({
  date: text,
  runs: z
    .partialRecord(z.enum(RUN_STATUSES), int)
    .describe(
      'Its ticks that have a run, by the status of the latest. A rejected one counts only if there is no other',
    ),
  missed: int.describe('Its past ticks without a run, although their schedule was published by then'),
  earlier: int.describe('Those without a run from before their schedule was published with its present times'),
  pruned: int.describe('Those that may have had a run which has been pruned'),
  upcoming: int.describe('Those that are still to come'),
});
export type TickDay = Of<typeof tickDay>;

export const tickMonth = z.object({
  ...{ month: text, zone: text.describe("That of the workflow's first schedule, which the dates are in") },
  ...{ today: text, days: z.array(tickDay) },
});
export type TickMonth = Of<typeof tickMonth>;

export const auditEntry = z.object({
  ...{ id: int, at: time, actor: text, action: text, workflow: someText },
  subject: text.describe("A run's id, or the name of whatever else was acted on"),
  details: z.record(text, z.unknown()),
});
