// Times are milliseconds since 1970. A reading is what a zone's clocks show, written as if they kept UTC.

import { ValueError } from '../errors.ts';

export const DAY = 86_400_000;

/** Making a format takes many times as long as using one. */
const FORMATS = new Map<string, Intl.DateTimeFormat>();

function formatIn(timeZone: string): Intl.DateTimeFormat {
  const key = timeZone.toLowerCase();
  const format = FORMATS.get(key) ?? new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  FORMATS.set(key, format);
  return format;
}

export function isKnownToIntl(name: string): boolean {
  try {
    return name === 'UTC' || Boolean(formatIn(name));
  } catch {
    // Intl has no other way to say that it does not know a zone.
    return false;
  }
}

/** Intl takes other abbreviations too, and gives them surprising meanings: its BST is Bangladesh. */
const THREE_LETTER_ZONES = 'CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET'.split(' ');

export function isZone(name: string): boolean {
  if (/^[a-z]{3}$/i.test(name) && !THREE_LETTER_ZONES.includes(name.toUpperCase())) return false;
  return isKnownToIntl(name);
}

/** How many milliseconds the zone's clocks are ahead of UTC at that time, in whole minutes as RFC 3339 has it. */
export function offsetAt(zone: string, time: number): number {
  if (zone === 'UTC') return 0;
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(formatIn(zone).format(time)) ?? [];
  return (sign === '-' ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes));
}

export function readingAt(zone: string, time: number): Date {
  const reading = new Date(time + offsetAt(zone, time));
  if (reading.getUTCFullYear() > 9999) throw new ValueError(`in ${zone}, that time is outside the years 1 to 9999`);
  return reading;
}

/** When the clocks show a reading. One that they repeat is the first of the two, and one that they skip moves on by the gap. */
export function timeOfReading(zone: string, reading: number): number {
  const [before, after] = [offsetAt(zone, reading - DAY), offsetAt(zone, reading + DAY)];
  const holds = (offset: number): boolean => offsetAt(zone, reading - offset) === offset;
  return reading - (before === after || holds(before) || !holds(after) ? before : after);
}

export function formatOffset(offset: number): string {
  return offset === 0 ? 'Z' : `${offset < 0 ? '-' : '+'}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
}

/** As the zone's clocks show it, with their offset: 2026-03-08T03:00:00-04:00. */
export function formatZoned(zone: string, time: number): string {
  const reading = readingAt(zone, time);
  return reading.toISOString().slice(0, 19) + formatOffset(reading.getTime() - time);
}

/** The date on the zone's calendar: 2026-03-08. */
export function dateIn(zone: string, time: number): string {
  return readingAt(zone, time).toISOString().slice(0, 10);
}
