// The schemas that the inputs of several operations share.
import type { Value, ValueMap } from '@stepwell/expressions';
import { isPrintable } from '@stepwell/language';
import { z } from 'zod';
import { MAX_BATCH, MAX_WAIT_SECONDS, RUN_STATUSES } from './vocabulary.ts';

/** Postgres takes any text but NUL. */
export const longText = (most: number): z.ZodString =>
  z
    .string()
    .max(most)
    .refine((given) => !given.includes('\0') && given.isWellFormed(), 'must not hold NUL or half a character');
export const text = longText(4096);
const NAME = 'must be 1 to 200 printable characters';
export const name = z.string().min(1, NAME).max(200, NAME).refine(isPrintable, NAME);

// A custom schema holds a user's own value. A handler gets it as it was read, with its key order and all its digits.
export const anyJson: z.ZodType<Value, unknown> = z.custom<Value>();
export const jsonObject: z.ZodType<ValueMap, object> = z
  .custom<ValueMap>((value) => value instanceof Map, 'must be a JSON object')
  .meta({ type: 'object' });

// These read the text of a path or a query.
export const flag = z.stringbool().meta({ type: 'boolean' }) as unknown as z.ZodType<boolean, boolean>;
export const serial = z.coerce
  .number<number>()
  .int()
  .min(0)
  .max(2 ** 31 - 1);
export const limit = z.coerce.number<number>().int().min(1).max(MAX_BATCH).default(100);
export const wait = z.coerce.number<number>().min(0).max(MAX_WAIT_SECONDS).default(0);
export const waiting = z.strictObject({ wait: wait.describe('Seconds to wait for the run to end') });

export const cursor = (pattern: RegExp) => text.regex(pattern, 'must be the "next" of a page').optional();
export const queueCursor = cursor(/^[012]\.\d{1,15}$/);
export const trackingCursor = cursor(/^-?1?\d{1,9}\.\d{1,15}$/);
export const paging = { cursor: serial.meta({ type: 'string' }).optional() as unknown as NumericCursor, limit };
type NumericCursor = z.ZodOptional<z.ZodType<number, string>>;

/** Any text, because what cannot be an id is simply not found. */
export const ofRun = z.object({ run: z.string().describe("The run's id") });
export const selection = z.array(name).min(1).max(100);
export const itemName = z
  .union([text, z.int().min(0)])
  .describe('Its path as listed, such as "south/0", or as a number its id');
export const fileName = text.optional().describe("The file's name, for messages and as the workflow's default name");

export const replayModes = {
  onward: z
    .boolean()
    .optional()
    .describe('Carry the mended items on: a later effect runs where it now differs or is new'),
  itemsOnly: z.boolean().optional().describe('Run the items, and leave the steps after their fan-out as they are'),
};

export const reason = text.trim().min(1, 'must say why');

const MOMENT = 'a time, a date, or an age such as 2h';
export const span = {
  since: name.optional().describe(`From this on: ${MOMENT}`),
  until: name.optional().describe(`Up to and including this: ${MOMENT}`),
};
export const zone = name.optional().describe('The time zone of a date, or of a time without an offset. Default: UTC');

const attribute = text.regex(/^[^=]+=./s, 'must be NAME=VALUE');

/** The one filter that chooses runs. All its parts must hold. */
export const runFilter = z.strictObject({
  workflow: name.optional(),
  status: z.enum(RUN_STATUSES).optional(),
  where: z
    .union([attribute, z.array(attribute).max(32)], 'must be NAME=VALUE')
    .optional()
    .describe('Attributes, each as NAME=VALUE'),
  ...span,
  zone,
  tickDate: z.iso.date('must be a date').optional().describe('The date of the tick that it was started for'),
  errorCode: text.min(1).optional().describe("The code of the run's error"),
  idPrefix: name.optional().describe("The start of the run's id"),
  version: z
    .string()
    .regex(/^[\da-f]{4,64}$/, 'must be a version as a run shows it, or at least its first four characters')
    .optional()
    .describe("The version of the run's workflow"),
  build: name.optional().describe('The build that the run is pinned to'),
  unfinished: z.boolean().optional().describe('Whether it has yet to end'),
  late: z.boolean().optional().describe('Whether it has missed its deadline'),
  bulk: name.optional().describe('The id of a bulk action that has replayed, cancelled or started it'),
});
