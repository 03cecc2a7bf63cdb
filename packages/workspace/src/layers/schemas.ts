import {
  CATCHUPS,
  DEFAULT_TAG,
  describeName,
  faultOfCron,
  GLOB,
  isName,
  isPrintable,
  isZone,
  type NameRole,
  parseDurationMs,
  readGlob,
} from '@stepwell/language';
import { z } from 'zod';
import { FILE } from '../json-file.ts';
import { inputSchema } from './input-schema.ts';

const MAX_ENTRIES = 1000;
const MAX_CONCURRENCY = 10_000;
const MAX_QUEUE_BYTES = 500;

const named = (role: NameRole) => z.string().refine((text) => isName(role, text), `must be ${describeName(role)}`);
const glob = z.string().refine(readGlob, `must be ${GLOB}`);
const queue = z
  .string()
  .min(1)
  .refine(
    (text) => isPrintable(text) && Buffer.byteLength(text) <= MAX_QUEUE_BYTES,
    `must be at most ${MAX_QUEUE_BYTES} bytes of printable text`,
  )
  .refine((text) => text === text.trim(), 'must not begin or end with a space');

const cron = z.string().superRefine((expression, context) => {
  const fault = faultOfCron(expression);
  if (fault) context.addIssue(fault.join('; '));
});

const TARGET = {
  script: z.string().optional().describe('The JavaScript or Lua file to run, from the folder that this file is in'),
  workflow: z
    .string()
    .min(1)
    .refine(isPrintable)
    .optional()
    .describe('A workflow to run in place of a script, by name'),
  timeout: z
    .union([z.string(), z.number()])
    .refine((written) => Number(parseDurationMs(String(written))) > 0, 'must be a duration such as "30s"')
    .optional()
    .describe('How long the script may run, such as "30s"'),
};
export type WrittenTarget = z.output<z.ZodObject<typeof TARGET>>;

const TRIGGER = {
  ...TARGET,
  description: z.string().optional().describe('A note for people'),
  input: z.record(z.string(), z.unknown()).optional().describe("Inputs, laid over the event's data"),
};

const trigger = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('url-match').describe('Fires for any event whose data has a matching "url"'),
    pattern: glob.describe('A glob for the whole URL, such as https://example.com/jobs/*'),
    ...TRIGGER,
  }),
  z.strictObject({
    type: z.literal('event').describe('Fires for each event of one name'),
    event: named('event').describe("The event's name"),
    ...TRIGGER,
  }),
  z.strictObject({
    type: z.literal('cron').describe('Fires on a schedule'),
    cron: cron.describe('[second] minute hour day month weekday [year], or a word such as @daily'),
    timezone: z
      .string()
      .refine(isZone, 'must be an IANA time zone, such as Europe/Rome')
      .default('UTC')
      .describe('An IANA time zone'),
    catchup: z.enum(CATCHUPS).default('last').describe('Which of the missed ticks still fire'),
    overlap: z.enum(['allow', 'skip']).default('allow').describe('What a tick does while a run is unfinished'),
    ...TRIGGER,
  }),
  z.strictObject({
    type: z.literal('entity').describe('Fires when a revision of an entity is published or tagged'),
    kind: named('kind').describe("The entity's kind"),
    tag: named('tag').default(DEFAULT_TAG).describe('The tag that was applied'),
    name: glob.optional().describe("A glob for the entity's name"),
    space: named('space').optional().describe("The start of the entity's space"),
    ...TRIGGER,
  }),
]);
export type WrittenTrigger = z.output<typeof trigger>;

/** How a pool takes its items, whether a file declares it or a script starts it. */
export const POOL_PACE = {
  concurrency: z.int().min(1).max(MAX_CONCURRENCY).default(1).describe('Items at once, across all workers'),
  throttle: z
    .strictObject({ requestsPerMinute: z.number().min(1e-6).optional().describe('Items started in a minute') })
    .optional()
    .describe('A limit on how fast items start, across all workers'),
  dequeue: z.enum(['fifo', 'round-robin']).default('fifo').describe('By priority and age, or each group in turn'),
};

const pool = z.strictObject({
  queue: queue.describe('The queue that this pool works'),
  ...TARGET,
  description: TRIGGER.description,
  ...POOL_PACE,
});

const tool = z.strictObject({
  name: z
    .string()
    .regex(/^[\w.-]{1,128}$/, 'must be 1 to 128 letters, digits, "_", "." and "-"')
    .refine((name) => !name.startsWith('stepwell_'), 'must not start with "stepwell_", as the built-in tools do')
    .describe('The name that MCP clients call it by'),
  description: z.string().default('').describe('What it does, for the model that chooses it'),
  inputSchema: inputSchema.default({ type: 'object' }).describe('The JSON Schema of its arguments'),
  ...TARGET,
});

const listOf = <Entry extends z.ZodType>(entry: Entry) => z.array(entry).max(MAX_ENTRIES).default([]);

/** The files of a layer. What depends on the rest of the workspace, such as a script's path, is checked on top. */
export const LAYER_SCHEMAS = {
  events: z.strictObject({ ...FILE, triggers: listOf(trigger).describe('What starts scripts and workflows') }),
  queues: z.strictObject({ ...FILE, workers: listOf(pool).describe('Pools, each of which works one queue') }),
  tools: z.strictObject({ ...FILE, tools: listOf(tool).describe('Tools that are served over MCP') }),
  view: z.strictObject({
    ...FILE,
    title: z.string().min(1).describe("The view's heading"),
    queue: queue.describe('The queue whose items it shows'),
    filter: z
      .union([z.string(), z.record(z.string(), z.unknown())])
      .optional()
      .describe("Text that an item's data must contain, or paths with the value that each must have"),
    columns: z
      .array(
        z.strictObject({
          title: z.string().describe("The column's heading"),
          path: z.string().min(1).describe('A dotted path into the item, such as data.url'),
        }),
      )
      .max(MAX_ENTRIES)
      .describe('The columns, from left to right'),
  }),
  folder: z.object({
    enabled: z.boolean().default(true).describe('Whether the workflow may be made the active one'),
    summary: z.string().nullish().describe('What the workflow is for'),
  }),
};
