import { ValueError } from '../errors.ts';
import { shorten } from '../values/text.ts';
import { timeOfReading } from './zone.ts';

const RFC_3339 = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/i;

/** Milliseconds since 1970. A time needs its offset or a zone, so that no worker's own zone can change the result. */
export function parseTime(text: string, zone?: string): number {
  const [, day, time, offset] = RFC_3339.exec(text) ?? [];
  const ms = Date.parse(`${day}T${time ?? '00:00'}${offset?.toUpperCase() ?? 'Z'}`);
  const isAdrift = time !== undefined && offset === undefined && zone === undefined;
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(ms) || isAdrift || !new Date(`${day}T00:00Z`).toISOString().startsWith(`${day}`)) {
    const wanted = zone
      ? 'a date or a time, such as 2026-01-31 09:00'
      : 'a time with an offset, such as 2026-01-31T09:00:00Z';
    throw new ValueError(`"${shorten(text, 60)}" is not ${wanted}`);
  }
  return zone === undefined || offset !== undefined ? ms : timeOfReading(zone, ms);
}
