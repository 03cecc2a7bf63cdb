import { z } from 'zod';
import { flag, int, type Of, someText, text, texts } from './basics.ts';

const counts = { dead: int, cancelled: int, unstarted: int.describe('Items that never began') };
const plannedStep = z.object({ step: text, fanOut: someText, ...counts });
export type PlannedStep = z.output<typeof plannedStep>;

const plannedRun = z.object({
  ...{ id: text, workflow: text, parent: someText },
  steps: z.array(plannedStep).describe('Where branches go on. Outside a fan-out, the counts are of the step itself'),
  afterwards: texts.describe('Effects that may follow, as the steps before them decide'),
  later: texts.describe('Effects that read mended items, and run only where they now differ or are new'),
  onwardFrom: someText.describe('The top-level step from which those without an effect are decided again'),
  approvals: texts.describe('Those that are asked for again first'),
});
export type PlannedRun = Of<typeof plannedRun>;

export const replayPlan = z.object({
  id: text.describe('Give it to a replay as "plan"'),
  runs: z.array(plannedRun).describe('Parents before their children'),
  moreRuns: int.describe('How many more runs it reopens than are listed'),
  items: z.object(counts).describe('Of all its runs'),
  leftBehind: texts.describe('What it does not mend, a sentence each'),
  obstacle: someText.describe('Why the replay needs "onward" or "itemsOnly"'),
});
export type ReplayPlan = Of<typeof replayPlan>;

export const replayed = z.object({
  reopened: z
    .array(z.object({ id: text, cursor: int.nullable().describe('Where its updates resume') }))
    .describe('The runs to follow: the chosen one, or the highest run above it that goes on'),
  plan: replayPlan
    .nullable()
    .describe('Null where the same replay had been asked for already, or a paused one goes on'),
});
export type Replayed = Of<typeof replayed>;

export const recoveryReport = z.object({
  ...{ matched: int, succeeded: int },
  hasMore: flag.describe('More items match than one request takes'),
  items: z.array(z.object({ id: int.nullable(), key: text, name: text, error: someText })),
});
export type RecoveryReport = Of<typeof recoveryReport>;
