import { isZone } from '@stepwell/expressions';
import { CronError, parseCron, withWeekdayNames } from '../cron/parse.ts';
import { isPossible, type Timetable } from '../cron/ticks.ts';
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
  if (fields.has('tz') && fields.has('timezone')) fields.errorAtKey('tz', '"tz" is the same key as "timezone"');
  const wanted = 'an IANA time zone, such as Europe/Rome';
  const zone = fields.textThat(fields.has('tz') ? 'tz' : 'timezone', wanted, isZone);
  const catchup = TRIGGER.read(fields, 'catchup') ?? 'last';
  const overlap = TRIGGER.read(fields, 'overlap') ?? 'allow';
  const expression = fields.text('cron')?.replace(/\s+/g, ' ');
  if (expression === undefined) return undefined;

  const fault = faultOfCron(expression, { takesWeekdayNumbers: diagnostics.isLenient });
  if (fault) return fields.errorAtValue('cron', ...fault);
  return { expression, cron: parseCron(expression), zone: zone ?? 'UTC', catchup, overlap, inputMap };
}

type Fault = [message: string, hint?: string];

/** Schedulers with six fields disagree on whether 1 is Sunday or Monday, so either reading would be a guess. */
function faultOfWeekday(expression: string): Fault | undefined {
  const [fromZero, fromOne] = [withWeekdayNames(expression, 0), withWeekdayNames(expression, 1)];
  if (fromZero === undefined) return undefined;
  return [
    'with six or seven fields, a weekday must be a name: some schedulers count Monday as 1, and others Sunday',
    `write "${fromZero}"${fromOne ? ` if 1 is Monday, as in crontab, or "${fromOne}" if 1 is Sunday` : ''}`,
  ];
}

/** `takesWeekdayNumbers` is for graph files, whose own system has settled that 1 is Sunday in six or seven fields. */
export function faultOfCron(expression: string, { takesWeekdayNumbers = false } = {}): Fault | undefined {
  const ambiguity = takesWeekdayNumbers ? undefined : faultOfWeekday(expression);
  if (ambiguity) return ambiguity;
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
