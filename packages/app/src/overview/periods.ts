import type { OVERVIEW_SPANS } from '@stepwell/contract';
import { offsetAt, timeOfReading } from '@stepwell/expressions';
import { cutAt, type Range } from '@stepwell/store';

const HOUR_MS = 3_600_000;

type Span = (typeof OVERVIEW_SPANS)[number];

/** The length of a period, and how many whole ones come before the present one. */
const SPANS: Readonly<Record<Span, readonly [ms: number, whole: number]>> = {
  hour: [HOUR_MS / 30, 30],
  day: [HOUR_MS, 24],
  week: [6 * HOUR_MS, 28],
  month: [24 * HOUR_MS, 30],
};

/**
 * The periods of a span, which begin at round times in the zone. The last ends at `now`. Those longer than an hour follow
 * the zone's clocks, so a day has 23 or 25 hours where they change.
 */
export function periodsOf(span: Span, zone: string, now: Date): Range[] {
  const [ms, whole] = SPANS[span];
  const last = now.getTime() - 1;
  const offset = offsetAt(zone, last);
  const reading = Math.floor((last + offset) / ms) * ms;
  const timeOf = (start: number): Date => new Date(ms > HOUR_MS ? timeOfReading(zone, start) : start - offset);
  const starts = Array.from({ length: whole }, (_, at) => timeOf(reading - (whole - 1 - at) * ms));
  return cutAt({ since: timeOf(reading - whole * ms), before: now }, starts);
}
