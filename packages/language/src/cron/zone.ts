const FORMATS = new Map<string, Intl.DateTimeFormat>();

function formatIn(timeZone: string): Intl.DateTimeFormat {
  const format = FORMATS.get(timeZone) ?? new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  FORMATS.set(timeZone, format);
  return format;
}

/** Intl takes other abbreviations too, and gives them surprising meanings: its BST is Bangladesh. */
const THREE_LETTER_ZONES = 'CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET'.split(' ');

export function isZone(name: string): boolean {
  if (/^[a-z]{3}$/i.test(name) && !THREE_LETTER_ZONES.includes(name.toUpperCase())) return false;
  try {
    return Boolean(formatIn(name));
  } catch {
    // Intl has no other way to say that it does not know a zone.
    return false;
  }
}

/** How many milliseconds the zone's clocks are ahead of UTC at that time. */
export function offsetAt(zone: string, time: number): number {
  if (zone === 'UTC') return 0;
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(formatIn(zone).format(time)) ?? [];
  return (sign === '-' ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes));
}

/** As the zone's clocks show it, with their offset: 2026-03-08T03:00:00-04:00. */
export function formatZoned(zone: string, time: number): string {
  const offset = offsetAt(zone, time);
  const suffix =
    offset === 0 ? 'Z' : `${offset < 0 ? '-' : '+'}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
  return new Date(time + offset).toISOString().slice(0, 19) + suffix;
}
