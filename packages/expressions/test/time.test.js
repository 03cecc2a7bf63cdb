import { expect, test } from 'vitest';
import { DEFAULT_LIMITS, evaluate, parseTemplate } from '../src/index.ts';

const NEW_YORK = 'America/New_York';

const parse = (source) => parseTemplate(`\${${source}}`, DEFAULT_LIMITS).expression;

/** The arguments are variables, so that nothing is checked before the call. */
const time = (name, ...args) =>
  evaluate(parse(`time.${name}(${args.map((_, at) => `a${at}`)})`), {
    limits: DEFAULT_LIMITS,
    read: (variable) => args[variable.slice(1)],
  });

test.each([
  ['2027-03-13T09:00-05:00', 1, 'day', NEW_YORK, '2027-03-14T09:00:00-04:00'],
  ['2027-03-13T09:00-05:00', 24, 'hours', NEW_YORK, '2027-03-14T10:00:00-04:00'],
  ['2027-03-13T02:30-05:00', 1, 'days', NEW_YORK, '2027-03-14T03:30:00-04:00'],
  ['2027-11-08T01:30-05:00', -1, 'days', NEW_YORK, '2027-11-07T01:30:00-04:00'],
  ['2027-11-07T01:30-05:00', 0, 'days', NEW_YORK, '2027-11-07T01:30:00-05:00'],
  ['2011-12-29T12:00-10:00', 1, 'day', 'Pacific/Apia', '2011-12-31T12:00:00+14:00'],
  ['2027-01-31T00:30+09:00', 1, 'month', 'Asia/Tokyo', '2027-02-28T00:30:00+09:00'],
  ['2028-05-31', -1, 'quarter', 'UTC', '2028-02-29T00:00:00Z'],
  ['2028-02-29', 1, 'year', 'UTC', '2029-02-28T00:00:00Z'],
  ['9999-12-30T23:59:59Z', 1, 'day', 'UTC', '9999-12-31T23:59:59Z'],
  ['1970-01-03', -1, 'week', 'UTC', '1969-12-27T00:00:00Z'],
  ['0099-12-31', 2, 'months', 'UTC', '0100-02-28T00:00:00Z'],
])('%s and %i %s in %s is %s', (from, amount, unit, zone, expected) => {
  expect(time('format', time('add', time('parse', from), amount, unit, zone), zone)).toBe(expected);
});

test.each([
  ['2027-03-14 12:00', 'day', NEW_YORK, '2027-03-14T00:00:00-05:00'],
  ['2027-03-14 12:00', 'week', NEW_YORK, '2027-03-08T00:00:00-05:00'],
  ['2027-06-30 23:59', 'quarter', NEW_YORK, '2027-04-01T00:00:00-04:00'],
  ['2018-11-04 12:00', 'day', 'America/Sao_Paulo', '2018-11-04T01:00:00-02:00'],
  ['0050-07-31 12:00', 'year', 'UTC', '0050-01-01T00:00:00Z'],
])('the start of %s by %s in %s is %s', (text, unit, zone, expected) => {
  expect(time('format', time('startOf', time('parse', text, zone), unit, zone), zone)).toBe(expected);
});

test.each([
  ['2027-03-14', '2027-03-15', 'days', 1],
  ['2027-03-14', '2027-03-15', 'hours', 23],
  ['2027-03-15', '2027-03-13 00:01', 'days', -1],
  ['2027-03-15', '2027-03-14 12:00', 'days', 0],
  ['2027-01-31', '2027-02-28', 'months', 1],
  ['1990-06-02', '2027-06-01', 'years', 36],
])('from %s to %s the %s are %i', (from, to, unit, expected) => {
  const [start, end] = [from, to].map((text) => time('parse', text, NEW_YORK));
  expect(time('between', start, end, unit, NEW_YORK)).toBe(expected);
});

test('a date is that of the zone, before 1970 and before the year 1000 too', () => {
  expect(time('date', time('parse', '2027-03-14T02:30:00Z', 'Asia/Tokyo'), NEW_YORK)).toBe('2027-03-13');
  expect(time('date', -0.0001)).toBe('1969-12-31');
  expect(time('date', time('parse', '0987-06-05', 'Europe/Rome'), 'Europe/Rome')).toBe('0987-06-05');
});

test.each([
  ['yyyy-MM-dd HH:mm:ss.SSS XXX', '2027-01-03 00:04:05.060 -05:00'],
  ['yyyyMMddHHmmss', '20270103000405'],
  ['EEEE, MMMM d, h:mm a', 'Sunday, January 3, 12:04 AM'],
  ["EEE d MMM ''yy, H 'o''clock', 'Q'Q", "Sun 3 Jan '27, 0 o'clock, Q1"],
  ["YYYY-'W'ww", '2026-W53'],
  ['yyyy年M月d日 mm:ss', '2027年1月3日 04:05'],
])('the pattern %s gives %s', (pattern, expected) => {
  expect(time('format', time('parse', '2027-01-03T05:04:05.06Z'), NEW_YORK, pattern)).toBe(expected);
});

test.each([
  ['YYYY-MM-dd', 'write yyyy'],
  ['yyyy-mm-dd', 'write MM for the month'],
  ['dd/mm/yyyy HH:mm', 'write MM for the month'],
  ['yyyy-MM-DD', 'write dd'],
  ['HH:MM', 'write mm for the minute'],
  ['HH:MM dd.MM.yyyy', 'write mm for the minute'],
  ['HH:mm:SS', 'write ss'],
  ['hh:mm', 'write HH, or add a'],
  ['yyyy-ww', 'write YYYY with it'],
  ['yyyy-MM-ddTHH', "write 'T'"],
  ['%Y-%m-%d', '% is not used here'],
  ['dd b', "b stands for nothing; put plain text in 'quotes'"],
  ["dd 'of", 'a quote is not closed'],
])('the pattern %s is refused, when it is loaded if it is written out', (pattern, message) => {
  expect(() => time('format', 0, 'UTC', pattern)).toThrow(message);
  expect(() => parse(`time.format(t, "UTC", "${pattern}")`)).toThrow(message);
});

test.each([
  [['date', 0, 'Europe/Rom'], '"Europe/Rom" is not a time zone'],
  [['date', 0, 'BST'], 'is not a time zone'],
  [['format', 0, 'BST'], 'is not a time zone'],
  [['date', 0, '+09:00'], 'is not a time zone'],
  [['format', 0, 'yyyy-MM-dd'], 'a pattern comes after the zone'],
  [['date', 1_800_000_000_000], 'outside the years 1 to 9999'],
  [['date', 253_402_300_799, 'Asia/Tokyo'], 'outside the years 1 to 9999'],
  [['add', 0, 8030, 'years'], 'outside the years 1 to 9999'],
  [['add', 0, 1e15, 'days', NEW_YORK], 'outside the years 1 to 9999'],
  [['add', 0, 1.5, 'days'], 'needs a whole number'],
  [['add', 0, 1, 'm'], '"m" is not one of the units'],
  [['startOf', 0, 'hour'], 'not one of the units day, week'],
  [['parse', '2027-01-01 09:00'], 'is not a time with an offset'],
  [['parse', '2027-02-30', NEW_YORK], 'is not a date or a time'],
])('%j fails', (args, message) => expect(() => time(...args)).toThrow(message));

test('a zone or a unit that is written out is checked when it is loaded', () => {
  expect(() => parse('time.date(t, "Mars/Olympus")')).toThrow('is not a time zone');
  expect(() => parse('time.format(t, "CST")')).toThrow('is not a time zone');
  expect(time('format', 0, 'JST')).toBe('1970-01-01T09:00:00+09:00');
  expect(() => parse('time.add(t, 1, "dys")')).toThrow('is not one of the units');
});
