import Papa from 'papaparse';
import { countIn } from '../text.ts';

export interface Dialect {
  readonly delimiter: string;
  /** `\n` stands for CRLF too, since one file may have both. */
  readonly newline: '\n' | '\r';
  readonly quotes: boolean;
}

export interface CsvLine {
  /** The line that it starts on. */
  readonly at: number;
  readonly cells: string[];
  /** A quoted cell in it does not end where it should. */
  readonly isBroken: boolean;
}

/** People who type a space after each comma leave some out. Doing this twice changes nothing, so the `rest` can go through it again. */
function withAllSpaces(text: string, { delimiter, quotes }: Dialect, isAll: boolean): string {
  const [mark] = delimiter;
  const quotedCell = quotes ? `(?<=^|[\\r\\n]|${mark} ?)"[^"]*(?:""[^"]*)*"?|` : '';
  const pattern = new RegExp(`${quotedCell}${mark}${isAll ? '(?! )' : '(?=[^ ])'}`, 'g');
  return text.replace(pattern, (found) => (found === mark ? delimiter : found));
}

/** Splits text that starts on line `at`. Unless it `isAll`, its last row may be unfinished, and is given as `rest`. */
export function splitCsv(
  given: string,
  dialect: Dialect,
  at: number,
  isAll: boolean,
): { lines: CsvLine[]; rest: string; next: number } {
  const { delimiter, newline, quotes } = dialect;
  const text = /^[,;] $/.test(delimiter) ? withAllSpaces(given, dialect, isAll) : given;
  const lines: CsvLine[] = [];
  let [start, next] = [0, at];
  const step = ({ data, errors, meta }: Papa.ParseStepResult<string[][]>): void => {
    const cells = data[0] as string[];
    const last = cells.at(-1) as string;
    // The CR of a CRLF is left in a last cell that has no quotes.
    if (last.endsWith('\r') && (text.endsWith(`${last}\n`, meta.cursor) || text.endsWith(last, meta.cursor)))
      cells[cells.length - 1] = last.slice(0, last.endsWith('\r\r') ? -2 : -1);
    lines.push({ at: next, cells, isBroken: errors.length > 0 });
    next += 1 + countIn(text.slice(start, meta.cursor - 1), newline);
    start = meta.cursor;
  };
  // Papa's fast mode is the one that knows no quotes.
  new Papa.Parser({ delimiter, newline, fastMode: !quotes, step }).parse(text, 0, !isAll);
  return { lines, rest: text.slice(start), next };
}
