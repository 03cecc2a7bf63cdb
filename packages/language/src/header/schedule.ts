import { CronError, parseCron } from '../cron/parse.ts';
import { isPossible, type Timetable } from '../cron/ticks.ts';
import { isZone } from '../cron/zone.ts';
import { TRIGGER } from '../keys/triggers.ts';
import type { Fields } from '../source/fields.ts';
import type { InputMap } from './input-map.ts';

export interface Schedule extends Timetable {
  readonly expression: string;
  /** Which of the ticks that passed while no scheduler ran still fire. */
  readonly catchup: 'none' | 'last' | 'all';
  /** What a tick does while a run of the workflow is unfinished. */
  readonly overlap: 'allow' | 'skip' | 'queue';
  readonly inputMap: InputMap;
}

export function readSchedule(fields: Fields, inputMap: InputMap): Schedule | undefined {
  const { diagnostics } = fields;
  if (fields.has('tz') && fields.has('timezone'))
    diagnostics.error(fields.keyOffset('tz'), '"tz" is the same key as "timezone"');
  const wanted = 'an IANA time zone, such as Europe/Rome';
  const zone = fields.parsed(fields.has('tz') ? 'tz' : 'timezone', wanted, (name) => (isZone(name) ? name : undefined));
  const catchup = TRIGGER.read(fields, 'catchup') ?? 'last';
  const overlap = TRIGGER.read(fields, 'overlap') ?? 'allow';
  const expression = fields.text('cron')?.replace(/\s+/g, ' ');
  if (expression === undefined) return undefined;

  const fault = faultOfCron(expression);
  if (fault) return diagnostics.error(fields.node('cron')?.offset ?? fields.offset, ...fault);
  return { expression, cron: parseCron(expression), zone: zone ?? 'UTC', catchup, overlap, inputMap };
}

export function faultOfCron(expression: string): [message: string, hint?: string] | undefined {
  try {
    return isPossible(parseCron(expression)) ? undefined : ['this schedule can never fire: there is no such date'];
  } catch (error) {
    if (!(error instanceof CronError)) throw error;
    return [
      `this is not a cron schedule: ${error.message}`,
      'the fields are [second] minute hour day month weekday [year]',
    ];
  }
}
