// Arithmetic on a zone's calendar. Times are milliseconds since 1970.
import { DAY, readingAt, timeOfReading } from './zone.ts';

/** A unit is elapsed time, or else so many days or months of the calendar, however long those are. */
export interface Unit {
  readonly of: 'ms' | 'days' | 'months';
  readonly size: number;
}

export const UNITS: ReadonlyMap<string, Unit> = new Map([
  ['second', { of: 'ms', size: 1000 }],
  ['minute', { of: 'ms', size: 60_000 }],
  ['hour', { of: 'ms', size: 3_600_000 }],
  ['day', { of: 'days', size: 1 }],
  ['week', { of: 'days', size: 7 }],
  ['month', { of: 'months', size: 1 }],
  ['quarter', { of: 'months', size: 3 }],
  ['year', { of: 'months', size: 12 }],
]);

const AVERAGE_MS = { ms: 1, days: DAY, months: (365.2425 * DAY) / 12 };

export const averageMs = ({ of, size }: Unit): number => AVERAGE_MS[of] * size;

/** From 1 for Monday to 7 for Sunday. */
export const weekdayOf = (reading: Date): number => reading.getUTCDay() || 7;

/** A day that the new month lacks becomes its last. */
function addMonths(reading: Date, months: number): number {
  const day = reading.getUTCDate();
  reading.setUTCMonth(reading.getUTCMonth() + months + 1, 0);
  return reading.setUTCDate(Math.min(day, reading.getUTCDate()));
}

/** Days and months keep the time of day. */
export function addUnits(zone: string, time: number, amount: number, { of, size }: Unit): number {
  if (of === 'ms' || amount === 0) return time + amount * size;
  const reading = readingAt(zone, time);
  const count = amount * size;
  return timeOfReading(zone, of === 'days' ? reading.getTime() + count * DAY : addMonths(reading, count));
}

/** The most units that can be added to `from` without passing `to`. It is negative where `to` is earlier. */
export function unitsBetween(zone: string, from: number, to: number, unit: Unit): number {
  const sign = to < from ? -1 : 1;
  const passes = (count: number): boolean => sign * (addUnits(zone, from, sign * count, unit) - to) > 0;
  let count = Math.round(Math.abs(to - from) / averageMs(unit)) + 1;
  while (passes(count)) count -= 1;
  return sign * count || 0;
}

/** The first moment of the day, or of the longer unit. A week starts on Monday. */
export function startOfUnit(zone: string, time: number, { of, size }: Unit): number {
  const reading = readingAt(zone, time);
  if (of === 'months') reading.setUTCMonth(reading.getUTCMonth() - (reading.getUTCMonth() % size), 1);
  else reading.setUTCDate(reading.getUTCDate() - ((weekdayOf(reading) - 1) % size));
  return timeOfReading(zone, reading.setUTCHours(0, 0, 0, 0));
}

/** As ISO 8601 has it, a week belongs to the year that has its Thursday. */
export function isoWeekOf(reading: Date): { year: number; week: number } {
  const thursday = new Date(reading.getTime() + (4 - weekdayOf(reading)) * DAY);
  const days = (thursday.getTime() - new Date(thursday).setUTCMonth(0, 1)) / DAY;
  return { year: thursday.getUTCFullYear(), week: Math.floor(days / 7) + 1 };
}
