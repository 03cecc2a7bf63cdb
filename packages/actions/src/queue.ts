import { z } from 'zod';
import type { Action } from './action.ts';
import { means, number, optional, optionalValue, text } from './schemas.ts';
import { tableEffect } from './table-action.ts';

const MAX_NAME_BYTES = 500;
const MAX_ATTEMPTS = 1_000_000;
const NAME = `text of 1 to ${MAX_NAME_BYTES} bytes, without control characters`;

const name = text.refine((one) => /^[^\p{Cc}\p{Cs}]+$/u.test(one) && Buffer.byteLength(one) <= MAX_NAME_BYTES);
/** No pool can be declared for a name with a space at either end, so its items would wait for ever. */
const queueName = name.refine((one) => one === one.trim()).describe(`${NAME} or a space at either end`);

const ARGUMENTS = {
  queue: means("The queue's name", queueName),
  data: means('The item', optionalValue),
  priority: means('Default: 1', optional(number.pipe(z.int().min(0).max(2)).describe('0 (low), 1 or 2 (high)'))),
  group: means('What `round-robin` takes turns between', optional(name.describe(NAME))),
  maxRetries: means(
    'Attempts in all. Default: 3',
    optional(number.pipe(z.int().min(0).max(MAX_ATTEMPTS)).describe('a whole number up to 1,000,000')),
  ),
};

export const QUEUE_ENQUEUE: Action = tableEffect(
  'Adds an item to a queue, and gives its id',
  ARGUMENTS,
  ({ data = null, ...item }) => ({
    name: 'queue.enqueue',
    args: { ...item, data },
  }),
);
