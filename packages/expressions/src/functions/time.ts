import { NIL, v4, v7 } from 'uuid';
import { ValueError } from '../errors.ts';
import { shorten } from '../values/text.ts';
import { computing, described, type PublicLibrary } from './define.ts';

const RFC_3339 = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d))?$/i;

/** Milliseconds since 1970. A time needs its offset, so that no worker's own zone can change the result. */
export function parseTime(text: string): number {
  const [, day, time = '00:00', offset = 'Z'] = RFC_3339.exec(text) ?? [];
  const ms = Date.parse(`${day}T${time}${offset.toUpperCase()}`);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(ms) || !new Date(`${day}T00:00Z`).toISOString().startsWith(`${day}`)) {
    throw new ValueError(`"${shorten(text, 60)}" is not a time with an offset, such as 2026-01-31T09:00:00Z`);
  }
  return ms;
}

/** Making a format takes many times as long as using one. */
const offsetFormats = new Map<string, Intl.DateTimeFormat>();

function offsetMinutes(ms: number, timeZone: string): number {
  let written: string;
  try {
    const zone = timeZone.toLowerCase();
    const format = offsetFormats.get(zone) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
    offsetFormats.set(zone, format);
    written = format.format(ms);
  } catch {
    throw new ValueError(`"${shorten(timeZone, 60)}" is not a time zone such as Asia/Tokyo`);
  }
  const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(written) ?? [];
  return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));
}

function formatTime(seconds: number, zone: string | undefined): string {
  const ms = Math.floor(seconds) * 1000;
  if (!(ms >= Date.parse('0001-01-01') && ms <= Date.parse('9999-12-31'))) {
    throw new ValueError(`time.format takes seconds since 1970, and ${seconds} is outside the years 1 to 9999`);
  }
  const offset = zone === undefined ? 0 : offsetMinutes(ms, zone);
  const local = new Date(ms + offset * 60_000).toISOString().slice(0, 19);
  if (offset === 0) return `${local}Z`;
  return `${local}${offset < 0 ? '-' : '+'}${new Date(Math.abs(offset) * 60_000).toISOString().slice(11, 16)}`;
}

const sixteenBytes = (random: () => number): Uint8Array => Uint8Array.from({ length: 16 }, () => random() * 256);

export const TIME_FUNCTIONS: PublicLibrary = {
  'time.now': described(
    '',
    "Whole seconds since 1970, by the database's clock",
    computing([], (_, { now }) => Math.floor(now / 1000)),
  ),
  'time.format': described(
    'seconds, zone',
    'RFC 3339 text, in UTC or a zone such as `Asia/Tokyo`',
    computing(['number', 'text?'], ([seconds, zone]) => formatTime(seconds, zone)),
  ),
  'time.parse': described(
    'text',
    'Seconds since 1970, from a date or from an RFC 3339 time with its offset',
    computing(['text'], ([text]) => parseTime(text) / 1000),
  ),
  'uuid.nil': described(
    '',
    'The UUID of zeros',
    computing([], () => NIL),
  ),
  'uuid.v4': described(
    '',
    'A random UUID',
    computing([], (_, { random }) => v4({ random: sixteenBytes(random) })),
  ),
  'uuid.v7': described(
    '',
    'A UUID that sorts by time',
    computing([], (_, { now, random }) => v7({ msecs: now, random: sixteenBytes(random) })),
  ),
};
