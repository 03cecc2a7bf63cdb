import { ValueError } from '../errors.ts';
import { addUnits, averageMs, startOfUnit, UNITS, type Unit, unitsBetween, weekdayOf } from '../time/calendar.ts';
import { parseTime } from '../time/parse.ts';
import { checkPattern, formatByPattern } from '../time/pattern.ts';
import { dateIn, formatZoned, isKnownToIntl, isZone, readingAt } from '../time/zone.ts';
import { shorten } from '../values/text.ts';
import type { ValueMap } from '../values/value.ts';
import { checking, computing, described, type PublicLibrary } from './define.ts';

const [EARLIEST, LATEST] = [Date.parse('0001-01-01'), Date.parse('9999-12-31T23:59:59.999Z')];

const isInRange = (ms: number): boolean => ms >= EARLIEST && ms <= LATEST;

/** Rounds to a millisecond, but never into the next second. */
function toMs(name: string, seconds: number): number {
  const ms = Math.min(Math.round(seconds * 1000), Math.floor(seconds) * 1000 + 999);
  if (isInRange(ms)) return ms;
  throw new ValueError(`${name} takes seconds since 1970, and ${seconds} is outside the years 1 to 9999`);
}

function refuseZone(zone: string): never {
  const hint = /yy|MM|dd|HH|%/.test(zone) ? '; a pattern comes after the zone, in time.format' : '';
  throw new ValueError(`"${shorten(zone, 60)}" is not a time zone such as Asia/Tokyo${hint}`);
}

/** Only some versions of Node take an offset for a zone, so none may. */
function zoneOf(zone = 'UTC'): string {
  return /^[a-z]/i.test(zone) && isZone(zone) ? zone : refuseZone(zone);
}

/** Intl picks one of their meanings: its BST is Bangladesh, and its AST is Alaska. */
const AMBIGUOUS = /^(ACT|ART|AST|BST|CST|ECT|IST|NST|SST)$/i;

/** RFC 3339 text shows its offset, so it also takes an offset, or an abbreviation such as JST. */
function shownZoneOf(zone: string): string {
  return isKnownToIntl(zone) && !AMBIGUOUS.test(zone) ? zone : refuseZone(zone);
}

function unitOf(name: string, units = [...UNITS.keys()]): Unit {
  const singular = name.replace(/s$/, '');
  if (units.includes(singular)) return UNITS.get(singular) as Unit;
  throw new ValueError(`"${shorten(name, 60)}" is not one of the units ${units.join(', ')}`);
}

const calendarUnitOf = (name: string): Unit => unitOf(name, ['day', 'week', 'month', 'quarter', 'year']);

function format(seconds: number, zone = 'UTC', pattern?: string): string {
  const ms = toMs('time.format', seconds);
  if (pattern !== undefined) return formatByPattern(zoneOf(zone), ms, pattern);
  return formatZoned(shownZoneOf(zone), ms);
}

function add(seconds: number, amount: number, unit: string, zone?: string): number {
  const [ms, step] = [toMs('time.add', seconds), unitOf(unit)];
  const isNear = Math.abs(amount) * averageMs(step) < 2 * (LATEST - EARLIEST);
  const sum = isNear ? addUnits(zoneOf(zone), ms, amount, step) : Number.NaN;
  if (!isInRange(sum)) throw new ValueError(`adding ${amount} ${unit} leads outside the years 1 to 9999`);
  return sum / 1000;
}

function partsOf(reading: Date): ValueMap {
  const date = { year: reading.getUTCFullYear(), month: reading.getUTCMonth() + 1, day: reading.getUTCDate() };
  const time = { hour: reading.getUTCHours(), minute: reading.getUTCMinutes(), second: reading.getUTCSeconds() };
  return new Map(Object.entries({ ...date, ...time, weekday: weekdayOf(reading) }));
}

export const TIME_FUNCTIONS: PublicLibrary = {
  'time.now': described(
    '',
    "Whole seconds since 1970, by the database's clock",
    computing([], (_, { now }) => Math.floor(now / 1000)),
  ),
  'time.format': described(
    'seconds, zone, pattern',
    'RFC 3339 text, or text by [a pattern](#date-patterns), in UTC or a zone such as `Asia/Tokyo`',
    checking(
      { 1: shownZoneOf, 2: checkPattern },
      computing(['number', 'text?', 'text?'], (args) => format(...args)),
    ),
  ),
  'time.parse': described(
    'text, zone',
    'Seconds since 1970, from a date or an RFC 3339 time. A time without an offset needs the zone',
    checking(
      { 1: zoneOf },
      computing(['text', 'text?'], ([text, zone]) => parseTime(text, zone === undefined ? zone : zoneOf(zone)) / 1000),
    ),
  ),
  'time.date': described(
    'seconds, zone',
    'The date, such as `2027-03-14`',
    checking(
      { 1: zoneOf },
      computing(['number', 'text?'], ([seconds, zone]) => dateIn(zoneOf(zone), toMs('time.date', seconds))),
    ),
  ),
  'time.parts': described(
    'seconds, zone',
    'The numbers `year`, `month`, `day`, `hour`, `minute`, `second` and `weekday`, where Monday is 1 and Sunday is 7',
    checking(
      { 1: zoneOf },
      computing(['number', 'text?'], ([seconds, zone]) =>
        partsOf(readingAt(zoneOf(zone), toMs('time.parts', seconds))),
      ),
    ),
  ),
  'time.add': described(
    'seconds, amount, unit, zone',
    'The time that many [units](#dates) later, or earlier if `amount` is negative',
    checking(
      { 2: unitOf, 3: zoneOf },
      computing(['number', 'integer', 'text', 'text?'], (args) => add(...args)),
    ),
  ),
  'time.between': described(
    'from, to, unit, zone',
    'The number of whole units from one time to the other, which is negative if `to` is earlier',
    checking(
      { 2: unitOf, 3: zoneOf },
      computing(['number', 'number', 'text', 'text?'], ([from, to, unit, zone]) =>
        unitsBetween(zoneOf(zone), toMs('time.between', from), toMs('time.between', to), unitOf(unit)),
      ),
    ),
  ),
  'time.startOf': described(
    'seconds, unit, zone',
    'The first moment of that `day`, `week`, `month`, `quarter` or `year`. A week starts on Monday',
    checking(
      { 1: calendarUnitOf, 2: zoneOf },
      computing(
        ['number', 'text', 'text?'],
        ([seconds, unit, zone]) =>
          startOfUnit(zoneOf(zone), toMs('time.startOf', seconds), calendarUnitOf(unit)) / 1000,
      ),
    ),
  ),
};
