// A sheet keeps dates, times and codes such as 01067 as numbers. Only a cell's format says which it is.
import { exactNumber, type Value } from '@stepwell/expressions';
import { format, getFormatDateInfo, getFormatInfo } from 'numfmt';

const DAY_MS = 86_400_000;
/** The serial numbers of 1970-01-01 in the two date systems, and that of the 1900-03-01 after Excel's false leap day. */
const [EPOCH_1900, EPOCH_1904, MARCH_1900] = [25_569, 24_107, 61];
const YEAR_10000_MS = 253_402_300_800_000;

/** The formats that a workbook may use without defining them, as far as they are for dates (ECMA-376, 18.8.30). */
const BUILT_IN: readonly [pattern: string, ids: readonly number[]][] = [
  ['yyyy-mm-dd', [14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58, 71, 72, 73, 74, 81]],
  ['hh:mm:ss', [18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 55, 56, 75, 76, 78, 80]],
  ['yyyy-mm-dd hh:mm', [22, 77]],
  ['[h]:mm:ss', [46, 79]],
];

export const builtInPattern = (id: number): string | undefined => BUILT_IN.find(([, ids]) => ids.includes(id))?.[0];

export type NumberReader = (written: string) => Value;

/** Excel writes a double with 17 digits, of which the last are noise. Other programs write whole numbers of any length. */
export const plainNumber: NumberReader = (written) => {
  if (/^-?\d{16,}$/.test(written)) return exactNumber(written);
  const number = Number(written);
  if (!Number.isFinite(number)) throw new Error(`a number is written as ${written.slice(0, 40)}`);
  return number || 0;
};

const withoutZeroMs = (iso: string): string => iso.slice(0, -1).replace(/\.000$/, '');

function duration(days: number): string {
  const ms = Math.round(Math.abs(days) * DAY_MS);
  const hours = String(Math.floor(ms / 3_600_000)).padStart(2, '0');
  return `${days < 0 ? '-' : ''}${hours}${withoutZeroMs(new Date(ms % DAY_MS).toISOString()).slice(13)}`;
}

function dateReader(pattern: string, is1904: boolean): NumberReader {
  const { year, month, day, hours, minutes, seconds } = getFormatDateInfo(pattern);
  const isDuration = /\[(h+|m+|s+)\]/i.test(pattern);
  return (written) => {
    const serial = Number(plainNumber(written));
    if (isDuration || (!(year || month || day) && serial < 1)) return duration(serial);
    const days = is1904 ? serial - EPOCH_1904 : serial - EPOCH_1900 + Number(serial > 0 && serial < MARCH_1900 - 1);
    const ms = Math.round(days * DAY_MS);
    // Excel shows no date for these either.
    if (ms >= YEAR_10000_MS || serial < -693_593) return serial;
    const iso = withoutZeroMs(new Date(ms).toISOString());
    return ms % DAY_MS === 0 && !(hours || minutes || seconds) ? iso.slice(0, 10) : iso;
  };
}

export function numberReader(pattern: string | undefined, is1904: boolean): NumberReader {
  if (!pattern) return plainNumber;
  // Such as 00000, 000\-00\-0000 and 0#" "##, whose zeros belong to the code. Some start with a locale or a condition.
  const isCode = /^(\[[^\]]*\])?(0|\\0|"0")(([- ]|\\[- .]|"[- .]")?[0#])+(;|$)/.test(pattern);
  if (isCode)
    return (written) => {
      const number = plainNumber(written);
      return Number.isSafeInteger(number) ? format(pattern, number, { nbsp: false }) : number;
    };
  return getFormatInfo(pattern).isDate ? dateReader(pattern, is1904) : plainNumber;
}
