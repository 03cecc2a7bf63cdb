import { z } from 'zod';
import { ITEM_STATES } from '../vocabulary.ts';
import { flag, int, type Of, someText, text, time } from './basics.ts';
import { failure } from './runs.ts';

/** What the items of fan-outs, of queues and of tracking have in common. */
export const anyItem = z.object({
  id: text.describe('Its id where it is kept'),
  key: text.describe('The name that its workflow gave it'),
  stage: text.describe("Where it is: a step, a tracked stage, or its queue's name"),
  state: text,
  attempts: int,
  error: someText.describe('The message of its last failure'),
  run: someText.describe('The run, or the tracked run, that last worked on it'),
  updatedAt: time,
});
export type AnyItem = Of<typeof anyItem>;

export const item = z.object({
  ...{ id: int.describe('Its number in its run'), key: text },
  name: text.describe('Its key, after those of the items that it is nested in'),
  fanOut: text.describe('The path of its "parallel" step'),
  within: someText.describe('The keys of the items that it is nested in'),
  ...{ stage: text, state: z.enum(ITEM_STATES) },
  waitsFor: z.enum(['approval', 'signal']).optional().describe('Of a running item, in the list of its run'),
  attempts: int.describe('Those that have ended, at its stage'),
  isGivenUp: flag.describe('A person has given it up, so a replay takes it only by its name'),
  error: failure.nullable(),
  cause: someText.describe('Null for an item that is dead only because items inside it are'),
  updatedAt: time,
});
export type ItemView = Of<typeof item>;

export const itemWithElement = item.extend({
  elementJson: someText.describe('Its element as JSON, as it was when the item stopped. Null if that is not kept'),
});

const states = z.partialRecord(z.enum(ITEM_STATES), int);
const stage = z.object({
  stage: text,
  reached: int.describe('Items that have been at it'),
  left: int.describe('Those of them that have gone on or completed'),
  states: states.describe('The items that are at it now'),
});
const handoff = z.object({
  ...{ from: text, to: text },
  left: int.describe('Items that left "from", for any next stage or for their end'),
  reached: int.describe('Items that went from "from" to "to"'),
});
const fanOut = z.object({ path: text, total: int, states, stages: z.array(stage), handoffs: z.array(handoff) });
export type FanOutView = z.output<typeof fanOut>;

export const totals = z.object({
  fanOuts: z.array(fanOut),
  dead: int.describe('The dead items, without those that are so only because items inside them are'),
  causes: z.array(z.object({ fanOut: text, stage: text, cause: text, count: int })).describe('The commonest first'),
  causeCount: int.describe('All its causes, of which "causes" may have only some'),
});
export type Totals = Of<typeof totals>;

export const attention = z.object({
  kind: z.enum(['expired_claim', 'dead_item', 'due_retry', 'failed_run']),
  ...{ run: text, workflow: text, at: someText, cause: someText, count: int, total: int },
});
