import { z } from 'zod';
import type { Action } from './action.ts';
import { anyValue, means, number, optional, text } from './schemas.ts';
import { tableEffect } from './table-action.ts';

const ARGUMENTS = {
  queue: means("The queue's name", text),
  data: means('The item', anyValue.optional().describe('any value')),
  priority: means('Default: 1', optional(number.pipe(z.int().min(0).max(2)).describe('0 (low), 1 or 2 (high)'))),
  group: means('What `round-robin` takes turns between', optional(text)),
  maxRetries: means(
    'Attempts in all. Default: 3',
    optional(number.pipe(z.int().min(0)).describe('a whole number of attempts')),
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
