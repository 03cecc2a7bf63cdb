// Date patterns, in the letters of Unicode's standard. Letters that are easily taken for others are refused unless their
// neighbours show what is meant.
import { ValueError } from '../errors.ts';
import { shorten } from '../values/text.ts';
import { isoWeekOf } from './calendar.ts';
import { formatOffset, readingAt } from './zone.ts';

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

type Field = (reading: Date, offset: number) => string | number | undefined;

const padded = (number: number, length = 2): string => String(number).padStart(length, '0');

/** One letter is the bare number, and two give it two digits. */
const numeric = (letter: string, read: (reading: Date) => number): Record<string, Field> => ({
  [letter]: read,
  [letter + letter]: (reading) => padded(read(reading)),
});

const FIELDS: ReadonlyMap<string, Field> = new Map(
  Object.entries<Field>({
    yyyy: (reading) => padded(reading.getUTCFullYear(), 4),
    yy: (reading) => padded(reading.getUTCFullYear() % 100),
    Q: (reading) => Math.floor(reading.getUTCMonth() / 3) + 1,
    ...numeric('M', (reading) => reading.getUTCMonth() + 1),
    MMM: (reading) => MONTHS[reading.getUTCMonth()]?.slice(0, 3),
    MMMM: (reading) => MONTHS[reading.getUTCMonth()],
    ...numeric('d', (reading) => reading.getUTCDate()),
    EEE: (reading) => WEEKDAYS[reading.getUTCDay()]?.slice(0, 3),
    EEEE: (reading) => WEEKDAYS[reading.getUTCDay()],
    YYYY: (reading) => padded(isoWeekOf(reading).year, 4),
    ...numeric('w', (reading) => isoWeekOf(reading).week),
    ...numeric('H', (reading) => reading.getUTCHours()),
    ...numeric('h', (reading) => reading.getUTCHours() % 12 || 12),
    a: (reading) => (reading.getUTCHours() < 12 ? 'AM' : 'PM'),
    ...numeric('m', (reading) => reading.getUTCMinutes()),
    ...numeric('s', (reading) => reading.getUTCSeconds()),
    SSS: (reading) => padded(reading.getUTCMilliseconds(), 3),
    XXX: (_, offset) => formatOffset(offset),
  }),
);

/** What other libraries' letters are here. */
const INSTEAD: Readonly<Record<string, string>> = {
  ...{ D: 'd', DD: 'dd', ddd: 'EEE', dddd: 'EEEE', Y: 'yyyy', y: 'yyyy', YY: 'yy', mmm: 'MMM', mmmm: 'MMMM' },
  ...{ SS: 'ss', A: 'a', Z: 'XXX', ZZ: 'XXX', T: "'T'" },
};

/** Quoted text, or a run of one letter. A quote that is not closed matches alone, and so does a `%`. */
const TOKEN = /'((?:[^']|'')*)'|([a-zA-Z])\2*|['%]/g;
const MAX_LENGTH = 200;

function faultOf(field: string, at: number, fields: readonly string[]): string | undefined {
  if (field === "'") return "a quote is not closed; write '' for a quote itself";
  if (field === '%') return "% is not used here; write letters such as yyyy-MM-dd HH:mm:ss, or '%' for the sign itself";
  if (!FIELDS.has(field))
    return `${field} stands for nothing; ${INSTEAD[field] ? `write ${INSTEAD[field]}` : "put plain text in 'quotes'"}`;

  const has = (letter: string): boolean => fields.some((one) => one.startsWith(letter));
  const [before = '', after = ''] = [fields[at - 1], fields[at + 1]];
  const isInTime = /^h/i.test(before) || after.startsWith('s');
  if (field.startsWith('m') && !isInTime)
    return `${field} is the minute, which follows an hour; write ${field.toUpperCase()} for the month`;
  if (/^MM?$/.test(field) && isInTime) return `${field} is the month; write ${field.toLowerCase()} for the minute`;
  if (field === 'YYYY' && (!has('w') || (has('d') && !has('y'))))
    return 'YYYY is the year of the week ww, and differs around New Year; write yyyy';
  if (field.startsWith('w') && has('y') && !has('Y') && !has('d'))
    return 'a week can belong to the year before or after; write YYYY with it';
  if (field.startsWith('h') && !has('a'))
    return `${field} counts to 12; write ${field.toUpperCase()}, or add a for AM or PM`;
  return undefined;
}

export function checkPattern(pattern: string): void {
  if (pattern.length > MAX_LENGTH) throw new ValueError(`a date pattern has at most ${MAX_LENGTH} characters`);
  const fields = [...pattern.matchAll(TOKEN)].flatMap(([token, quoted]) => (quoted === undefined ? token : []));
  // A `%` explains the other faults of its pattern.
  const fault = fields.includes('%') ? faultOf('%', 0, fields) : fields.map(faultOf).find(Boolean);
  if (fault) throw new ValueError(`in the date pattern "${shorten(pattern, 60)}", ${fault}`);
}

/** Names are English, whatever the machine's locale. */
export function formatByPattern(zone: string, time: number, pattern: string): string {
  checkPattern(pattern);
  const reading = readingAt(zone, time);
  const offset = reading.getTime() - time;
  return pattern.replace(TOKEN, (token, quoted?: string) =>
    quoted === undefined ? String(FIELDS.get(token)?.(reading, offset)) : quoted.replaceAll("''", "'") || "'",
  );
}
