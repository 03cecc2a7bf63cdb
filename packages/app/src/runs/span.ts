// Reads `since` and `until`, each of which is a time, a date or an age.
import { isZone, parseTime, timeOfReading, ValueError } from '@stepwell/expressions';
import { parseDurationMs } from '@stepwell/language';
import { badRequest } from '../errors.ts';

const DATE = /^\d{4}-\d\d-\d\d$/;
const DAY_MS = 86_400_000;

/** A bare 30 would be seconds, where days or a year may be meant. */
export const durationWithUnit = (text: string): number | undefined =>
  /[a-z]$/.test(text) ? parseDurationMs(text) : undefined;

export function checkZone(zone: string): void {
  if (!isZone(zone)) throw badRequest([{ field: 'zone', detail: 'must be an IANA time zone, such as Europe/Rome' }]);
}

/** The first and the last millisecond of a date. For a time they are the same. */
export function readMoment(field: string, text: string, zone = 'UTC'): { first: Date; last: Date } {
  checkZone(zone);
  try {
    const first = parseTime(text, zone);
    const last = DATE.test(text) ? timeOfReading(zone, Date.parse(text) + DAY_MS) - 1 : first;
    return { first: new Date(first), last: new Date(last) };
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw badRequest([{ field, detail: `${error.message}, or a duration with its unit, such as 2h` }]);
  }
}

/** Both ends are included, so a date as `until` stands for all of that day. */
export function readSpan(
  { since, until, zone }: { since?: string; until?: string; zone?: string },
  now: Date,
): { since?: Date; before?: Date } {
  const read = (field: string, text: string, edge: 'first' | 'last'): number => {
    const ageMs = durationWithUnit(text.trim());
    return ageMs === undefined ? readMoment(field, text.trim(), zone)[edge].getTime() : now.getTime() - ageMs;
  };
  const from = since === undefined ? undefined : new Date(read('since', since, 'first'));
  const before = until === undefined ? undefined : new Date(read('until', until, 'last') + 1);
  if (from && before && from >= before)
    throw badRequest([{ field: 'until', detail: `"${until}" is earlier than "since", which is "${since}"` }]);
  return { since: from, before };
}
