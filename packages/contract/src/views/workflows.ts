import { z } from 'zod';
import { flag, int, type Of, someText, someTime, text, texts } from './basics.ts';

export const layer = someText.describe('The workflow folder that declares it; null for the root');
const target = text.describe('The workflow that it runs; for a script, "script:" and its path');
const bound = z.union([z.number(), text]).optional();

const input = z.object({
  ...{ name: text, type: text.optional(), description: text.optional(), required: flag },
  ...{ defaultJson: text.optional(), enumJson: texts.optional(), pattern: text.optional(), min: bound, max: bound },
  takesNumericText: flag.optional(),
  isMasked: flag.optional().describe('Its value is kept out of sight'),
});
const schema = z.looseObject({});
export const workflow = z.object({
  ...{ name: text, file: text, description: someText, inputs: z.array(input) },
  inputSchema: schema.describe('The JSON Schema of all its inputs'),
  outputSchema: schema.nullable().describe('Null where it declares none'),
  signals: z
    .array(z.object({ name: text, schema }))
    .nullable()
    .describe('Null where it declares none, and takes any'),
});
export type WorkflowView = Of<typeof workflow>;

export const definition = workflow.extend({
  source: text,
  diagram: z.object({
    nodes: z.array(z.object({ path: text, name: text, does: text, line: int, isFanOut: flag })),
    edges: z.array(z.object({ from: text, to: text, label: text.optional() })),
  }),
});
export type DefinitionView = Of<typeof definition>;

export const limits = z.object({
  concurrency: z.object({ limit: int, isPerKey: flag, held: int, queued: int }).nullable(),
  cooldownMs: z.number().nullable(),
  bucket: z.object({ capacity: int, tokenMs: z.number(), tokens: int.nullable() }).nullable(),
  refusal: someText.describe('Why a run that started now would be rejected'),
});

export const fileFaults = z.object({ file: text, layer, report: text.describe('Each fault, with its position') });

export const trigger = z.object({
  ...{ workflow: target, layer, isActive: flag },
  kind: z.enum(['cron', 'event', 'entity', 'run', 'url-match', 'webhook']),
  on: text.describe("A schedule's fields, an event's name, an entity's kind, a status, a pattern or a path"),
  timezone: text.optional(),
  nextAt: someTime.describe("An active schedule's next firing"),
  waiting: int.optional().describe('With "debounce" or "batch": how many events wait for their run'),
});
export type TriggerView = Of<typeof trigger>;

export const tool = z.object({
  name: text,
  description: text,
  inputSchema: schema,
  isSchemaOfWorkflow: flag
    .optional()
    .describe("tools.json describes no arguments, so the schema is that of the workflow's inputs"),
  layer,
  workflow: target,
});
export type ToolView = Of<typeof tool>;

export const activeFolder = someText.describe('The active workflow folder');
export const folder = z.object({
  ...{ name: text, enabled: flag, summary: text.optional() },
  ...{ hasEvents: flag, hasWorkers: flag, hasTools: flag, hasViews: flag, scriptCount: int },
});
export const newFolder = z.object({
  name: text,
  files: texts.describe("From the workspace's root"),
  commands: texts.describe('What to type to see it work'),
});
