import { parseTime, toShownText, ValueError } from '@stepwell/expressions';
import { CHILD_ACTION } from '@stepwell/language';
import { z } from 'zod';
import { type Action, builtIn, LOG_LEVELS } from './action.ts';
import { DURATION, durationMs, means, number, optionalMap, optionalValue, readWith } from './schemas.ts';
import { tableEffect } from './table-action.ts';

const LAST_TIME = Date.parse('9999-12-31');

function readTime(date: string | number): number | undefined {
  try {
    const time = typeof date === 'number' ? date * 1000 : parseTime(date.trim());
    return time <= LAST_TIME ? time : undefined;
  } catch (error) {
    if (error instanceof ValueError) return undefined;
    throw error;
  }
}

const date = readWith(z.union([z.string(), number]), readTime).describe(
  'a time with an offset, such as 2026-01-31T09:00:00Z, or seconds since 1970',
);

export const SYSTEM_ACTIONS: Readonly<Record<string, Action>> = {
  'sys.sleep': builtIn(
    'Waits for a while',
    { seconds: means('How long', durationMs.describe(DURATION)) },
    ({ seconds }) => ({ kind: 'sleep', forMs: seconds }),
    {
      waits: true,
    },
  ),
  'sys.sleepUntil': builtIn(
    'Waits for a time, unless it has passed',
    { date: means('Until when', date) },
    (args) => ({ kind: 'sleepUntil', time: args.date }),
    { waits: true },
  ),
  'sys.log': builtIn(
    "Writes to the run's log",
    {
      message: means('What to write', optionalValue),
      level: means(
        'Default: `info`',
        z
          .enum(LOG_LEVELS)
          .optional()
          .describe(`one of ${LOG_LEVELS.join(', ')}`),
      ),
    },
    ({ message = null, level }, context) => {
      context.log(toShownText(message, context.limits), level);
      return { kind: 'result', value: null };
    },
  ),
  'attributes.set': tableEffect(
    'Labels the run, so that it can be found',
    { values: means('The attributes to set. One that is null is removed', optionalMap.unwrap().describe('a map')) },
    ({ values }) => ({ name: 'attributes.set', args: { values } }),
  ),
  [CHILD_ACTION]: builtIn(
    'Runs a workflow as a child, and gives its output',
    {
      name: means("One in the workspace's `workflows` folder", z.string().describe("a workflow's name")),
      inputs: means("The child's inputs", optionalMap),
    },
    ({ name, inputs = new Map() }) => ({ kind: 'child', workflow: name, inputs }),
    { waits: true },
  ),
};
