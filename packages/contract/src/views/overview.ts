import { z } from 'zod';
import { RUN_STATUSES } from '../vocabulary.ts';
import { flag, int, type Of, someText, text, texts, time } from './basics.ts';

const byStatus = z.record(z.enum(RUN_STATUSES), int);
const until = time.describe('Included, as in the filter of runs');
const standing = z.object({ runs: int, late: int });

export const overview = z.object({
  ...{ since: time, until, counts: byStatus, late: int },
  periods: z.array(z.object({ since: time, until, counts: byStatus })).describe('The span in parts, oldest first'),
  workflows: z
    .array(
      z.object({
        ...{ workflow: text, counts: byStatus, late: int },
        durations: z
          .object({ runs: int.describe('How many they come from'), isSample: flag, medianMs: int, p95Ms: int })
          .nullable()
          .describe('Of its completed runs'),
      }),
    )
    .describe('The 50 with the most runs. A script is among them only if it was asked for'),
  failures: z.object({
    since: time.describe('Later than the start of the span, where that has more than 5,000 failed runs'),
    distinct: int.describe('How many causes there are'),
    causes: z
      .array(
        z.object({
          ...{ workflow: text, code: text, runs: int },
          newest: z.object({ run: text, step: someText, message: text.describe('Its first 300 characters') }),
        }),
      )
      .describe('The ten commonest'),
  }),
  backlog: z
    .object({
      ...{ queued: standing, running: standing, waiting: standing },
      waitedMs: int.nullable().describe('For how long the oldest ready step has waited for a worker'),
    })
    .describe('The runs that have not ended, whenever they were submitted'),
  workers: z
    .object({ live: int, steps: int.describe('How many they are running') })
    .nullable()
    .describe('Null for a caller who is limited to some workflows'),
  names: texts.describe('Every workflow that has a run, at any time, and that the caller may read'),
});
export type OverviewView = Of<typeof overview>;
