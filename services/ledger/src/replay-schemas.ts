import type { Replayed, ReplayPlan, ReplayRequest } from '@stepwell/app';
import { InputError } from '@stepwell/language';
import { z } from 'zod';

export const replayModes = {
  onward: z
    .boolean()
    .optional()
    .describe('Carry the mended items on: a later effect runs where it now differs or is new'),
  itemsOnly: z.boolean().optional().describe('Run the items, and leave the steps after their fan-out as they are'),
};

export function modeOf({ onward, itemsOnly }: { onward?: boolean; itemsOnly?: boolean }): ReplayRequest['mode'] {
  if (onward && itemsOnly) throw new InputError('a replay is either "onward" or "itemsOnly"');
  return onward ? 'onward' : itemsOnly ? 'itemsOnly' : undefined;
}

const counts = { dead: z.int(), cancelled: z.int(), unstarted: z.int() };
const steps = z.array(z.string());

export const replayPlan = z.object({
  id: z.string().describe('Give it to a replay as "plan"'),
  runs: z.array(
    z.object({
      id: z.string(),
      workflow: z.string(),
      parent: z.string().nullable(),
      steps: z.array(z.object({ step: z.string(), fanOut: z.string().nullable(), ...counts })),
      afterwards: steps.describe('Effects that may follow, as the steps before them decide'),
      later: steps.describe('Effects that run only where they now differ or are new'),
      onwardFrom: z.string().nullable().describe('The step from which those without an effect are decided again'),
      approvals: steps.describe('Those that are asked for again first'),
    }),
  ),
  moreRuns: z.int(),
  items: z.object(counts),
  leftBehind: z.array(z.string()),
  obstacle: z.string().nullable().describe('Why the replay needs "onward" or "itemsOnly"'),
}) satisfies z.ZodType<ReplayPlan>;

export const replayed = z.object({
  reopened: z.array(z.object({ id: z.string(), cursor: z.int().nullable() })).describe('The runs to follow'),
  plan: replayPlan.nullable(),
}) satisfies z.ZodType<Replayed>;
