import { shorten } from '@stepwell/expressions';

/** The values that each field of a cron expression admits, ascending. */
export interface Cron {
  readonly seconds: readonly number[];
  readonly minutes: readonly number[];
  readonly hours: readonly number[];
  readonly days: readonly number[];
  readonly months: readonly number[];
  /** 0 is Sunday. */
  readonly weekdays: readonly number[];
  readonly years?: readonly number[];
  /** One of `days` and `weekdays` is enough. */
  readonly isEitherDay: boolean;
  /** It names times of day, rather than running every so often. Daylight saving treats the two differently. */
  readonly isFixedTime: boolean;
}

export class CronError extends Error {}

interface Field {
  readonly what: string;
  readonly least: number;
  readonly most: number;
  /** Of the values from `least` on. Their first three letters do as well. */
  readonly names?: readonly string[];
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const WEEKDAYS = 'sunday monday tuesday wednesday thursday friday saturday'.split(' ');
const NICKNAMES: ReadonlyMap<string, string> = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@weekly', '0 0 * * sun'],
  ['@monthly', '0 0 1 * *'],
  ['@yearly', '0 0 1 1 *'],
]);
const PART = /^(?:\*|(\w+)(?:-(\w+))?)(?:\/([1-9]\d*))?$/;

function readValue(written: string, { what, least, most, names = [] }: Field): number {
  const named = names.findIndex((name) => [name, name.slice(0, 3)].includes(written.toLowerCase()));
  if (named >= 0) return least + named;
  if (/^\d+$/.test(written) && +written >= least && +written <= most) return +written;
  throw new CronError(`${what} is from ${least} to ${most}, and cannot be "${shorten(written, 40)}"`);
}

function readField(written: string, field: Field): number[] {
  const values = new Set<number>();
  for (const part of written.split(',')) {
    const [whole, from, to, step] = PART.exec(part) ?? [];
    if (!whole) throw new CronError(`"${shorten(part, 40)}" is not ${field.what}, a range, or a range with a step`);
    const first = from ? readValue(from, field) : field.least;
    const end = to ? readValue(to, field) : from && !step ? first : field.most;
    // A range can end on Sunday, which is then the day after Saturday.
    const last = field.names === WEEKDAYS && end === field.least && first > end ? end + 7 : end;
    const span = field.most - field.least + 1;
    if (Number(step) > span)
      throw new CronError(`a step for ${field.what} is at most ${span}, and cannot be ${shorten(step ?? '', 40)}`);
    if (last < first) throw new CronError(`the range ${part} does not ascend`);
    for (let value = first; value <= last; value += Number(step ?? 1)) values.add(value);
  }
  return [...values].sort((a, b) => a - b);
}

function fieldsOf(expression: string): string[] {
  const written = expression.trim();
  const spelt = written.startsWith('@') ? NICKNAMES.get(written.toLowerCase()) : written;
  if (spelt === undefined)
    throw new CronError(`"${shorten(written, 40)}" is not one of ${[...NICKNAMES.keys()].join(', ')}`);
  return spelt.split(/\s+/);
}

/**
 * A schedule of six or seven fields with names for its weekday numbers, counted from this number for Sunday. Undefined
 * where it has no such numbers, or one that this count lacks.
 */
export function withWeekdayNames(expression: string, sunday: 0 | 1): string | undefined {
  const fields = expression.trim().split(/\s+/);
  const weekday = fields.length <= 7 ? fields[5] : undefined;
  // The number after a slash is a step, which means the same in both counts.
  const numbers = /(?<![/#\w])\d+\b/g;
  const found = weekday?.match(numbers);
  if (!weekday || !found || found.some((number) => +number < sunday || +number > 7)) return undefined;
  const named = weekday
    // A range from Sunday to Sunday would be read as one day.
    .replace(/\b0-7\b/g, '0-6')
    .replace(numbers, (number) => WEEKDAYS[(+number - sunday) % 7]?.slice(0, 3) ?? number);
  return fields.with(5, named).join(' ');
}

/** Five fields are crontab's. Six start with seconds, count weekdays from 1, and may be followed by a year. */
export function parseCron(expression: string): Cron {
  const fields = fieldsOf(expression);
  if (fields.length < 5 || fields.length > 7)
    throw new CronError(`it needs 5, 6 or 7 fields, and has ${fields.length}`);
  const isCrontab = fields.length === 5;
  const [second = '', minute = '', hour = '', ...date] = isCrontab ? ['0', ...fields] : fields;
  const [day = '', month = '', weekday = '', year] = date.map((field, at) =>
    field === '?' && at % 2 === 0 ? '*' : field,
  );
  const sunday = isCrontab ? 0 : 1;
  const weekdays = readField(weekday, { what: 'a weekday', least: sunday, most: 7, names: WEEKDAYS });
  const hours = readField(hour, { what: 'an hour', least: 0, most: 23 });
  return {
    seconds: readField(second, { what: 'a second', least: 0, most: 59 }),
    minutes: readField(minute, { what: 'a minute', least: 0, most: 59 }),
    hours,
    days: readField(day, { what: 'a day of the month', least: 1, most: 31 }),
    months: readField(month, { what: 'a month', least: 1, most: 12, names: MONTHS }),
    weekdays: [0, 1, 2, 3, 4, 5, 6].filter((one) => weekdays.some((value) => (value - sunday) % 7 === one)),
    years: year === undefined ? undefined : readField(year, { what: 'a year', least: 1970, most: 2100 }),
    // As in crontab, a field that starts with a star counts as unrestricted, even with a step.
    isEitherDay: isCrontab && !day.startsWith('*') && !weekday.startsWith('*'),
    isFixedTime: !minute.startsWith('*') && !hour.startsWith('*') && hours.length < 24,
  };
}
