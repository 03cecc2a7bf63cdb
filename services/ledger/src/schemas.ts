import { type ItemView, REASON_KINDS, type Totals, type Why } from '@stepwell/app';
import type { Value, ValueMap } from '@stepwell/expressions';
import { isPrintable } from '@stepwell/language';
import { ITEM_STATES, RUN_STATUSES } from '@stepwell/store';
import { z } from 'zod';

export const MAX_WAIT_SECONDS = 300;
const MAX_PAGE = 1000;

/** Postgres takes any text but NUL. */
export const text = z
  .string()
  .max(4096)
  .refine((given) => !given.includes('\0') && given.isWellFormed(), 'must not hold NUL or half a character');
export const name = z.string().min(1).max(200).refine(isPrintable, 'must be printable');
export const anyJson = z.custom<Value>();
export const jsonObject = z
  .custom<ValueMap>((value) => value instanceof Map, 'must be a JSON object')
  .meta({ type: 'object' });
export const serial = z.coerce
  .number()
  .int()
  .min(0)
  .max(2 ** 31 - 1);
export const limit = z.coerce.number().int().min(1).max(MAX_PAGE).default(100);
export const wait = z.coerce
  .number()
  .min(0)
  .max(MAX_WAIT_SECONDS)
  .default(0)
  .describe('Seconds to wait for the run to end');

export const ofRun = z.object({ id: name });
export const ofWorkflow = z.object({ name });
export const MAX_BATCH = 1000;

export const itemName = z
  .union([text, z.int().min(0)])
  .describe('Its path as listed, such as "south/0", or as a number its id');

const MAX_SELECTED = 100;
export const selection = z.array(name).min(1).max(MAX_SELECTED);
export const outcomes = z.object({ data: z.array(z.object({ id: z.string(), error: z.string().nullable() })) });

/** A run that has no entry in `errors` does not exist. */
export function outcomesOf(
  ids: readonly string[],
  errors: ReadonlyMap<string, string | null>,
): z.output<typeof outcomes> {
  return {
    data: ids.map((id) => ({ id, error: errors.has(id) ? (errors.get(id) ?? null) : `There is no run "${id}".` })),
  };
}

export const paging = { cursor: serial.optional(), limit };
export const waiting = z.strictObject({ wait });
export const workflowText = {
  source: z.string().describe('The text of a workflow file'),
  file: text.optional().describe('Its name, for messages and as the default name'),
};

export const pageOf = (row: z.ZodType): z.ZodType =>
  z.object({ data: z.array(row), next: z.string().nullable().describe('The cursor of the next page') });

export const time = z.iso.datetime();
export const nullableText = z.string().nullable();
const error = z
  .looseObject({
    code: z.string(),
    message: z.string(),
    step: nullableText,
    path: nullableText,
    line: z.int().nullable(),
  })
  .nullable();
const states = z.partialRecord(z.enum(ITEM_STATES), z.int());

export const runSummary = z.looseObject({
  id: z.string(),
  workflow: z.string(),
  status: z.enum(RUN_STATUSES),
  error,
  parent: nullableText,
  root: nullableText,
  takenOverBy: nullableText,
  unseen: z.array(
    z.object({ run: z.string(), step: z.string(), items: z.int(), steps: z.array(z.string()), message: z.string() }),
  ),
  trigger: z.object({ kind: z.string(), subject: z.string() }).nullable(),
  traceId: z.string(),
  traceUrl: nullableText,
  createdAt: time,
  startedAt: time.nullable(),
  finishedAt: time.nullable(),
});
export const run = runSummary.extend({ inputs: jsonObject, output: anyJson });
export const attempt = z.looseObject({
  entry: z.int(),
  path: z.string(),
  item: nullableText,
  status: z.string(),
  attempt: z.int().nullable(),
  durationMs: z.number(),
  isReplayed: z.boolean(),
  error,
});
export const logLine = z.object({
  entry: z.int(),
  at: time,
  path: z.string(),
  item: nullableText,
  level: z.string(),
  message: z.string(),
});

export const item = z.object({
  id: z.int(),
  key: z.string(),
  name: z.string(),
  fanOut: z.string(),
  within: nullableText,
  stage: z.string(),
  state: z.enum(ITEM_STATES),
  attempts: z.int(),
  isGivenUp: z.boolean(),
  error,
  cause: nullableText,
  updatedAt: time,
}) satisfies z.ZodType<ItemView>;

export const totals = z.object({
  fanOuts: z.array(
    z.object({
      path: z.string(),
      total: z.int(),
      states,
      stages: z.array(z.object({ stage: z.string(), reached: z.int(), left: z.int(), states })),
      handoffs: z.array(z.object({ from: z.string(), to: z.string(), left: z.int(), reached: z.int() })),
    }),
  ),
  dead: z.int(),
  causes: z.array(z.object({ fanOut: z.string(), stage: z.string(), cause: z.string(), count: z.int() })),
}) satisfies z.ZodType<Totals>;

export const why = z.object({
  answer: z.string(),
  reasons: z.array(
    z.object({
      kind: z.enum(REASON_KINDS),
      message: z.string(),
      run: z.string(),
      step: z.string().optional(),
      subject: z.string().optional(),
      isStuck: z.boolean().optional(),
      approvers: z.array(z.string()).optional(),
      allowSelf: z.boolean().optional(),
      wantsText: z.boolean().optional(),
      until: time.optional(),
    }),
  ),
  isDue: z.boolean(),
}) satisfies z.ZodType<Why>;

export const problem = z.looseObject({
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  code: z.string(),
  errors: z.array(z.object({ field: z.string(), detail: z.string() })).optional(),
});

export const workflow = ofWorkflow.extend({
  file: z.string(),
  description: z.string().nullable(),
  inputs: z.array(z.looseObject({ name: z.string(), type: z.string().optional(), required: z.boolean() })),
});

export const definition = workflow.extend({
  source: z.string(),
  diagram: z.object({
    nodes: z.array(
      z.object({ path: z.string(), name: z.string(), does: z.string(), line: z.int(), isFanOut: z.boolean() }),
    ),
    edges: z.array(z.object({ from: z.string(), to: z.string(), label: z.string().optional() })),
  }),
});
