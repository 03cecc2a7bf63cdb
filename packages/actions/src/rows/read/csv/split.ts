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
  /** It goes on over more than one line. */
  readonly hasBreak: boolean;
}

/** Replaces what `pattern` finds outside quoted cells. */
function replaceUnquoted(text: string, { delimiter, quotes }: Dialect, pattern: string, by: string): string {
  const before = delimiter.trimEnd().replace(/[\\^$.*+?()[\]{}|]/g, '\\$&') || delimiter;
  const quotedCell = quotes ? `(?<=^|[\\r\\n]|${before} ?)"[^"]*(?:""[^"]*)*"?|` : '';
  return text.replace(new RegExp(quotedCell + pattern, 'g'), (found) => (found[0] === '"' ? found : by));
}

/**
 * People who type a space after each comma leave some out, and lines that were added to a file with CR end in LF.
 * Doing this twice changes nothing, so the `rest` can go through it again.
 */
function evenedOut(given: string, dialect: Dialect, isAll: boolean): string {
  const { delimiter, newline } = dialect;
  const text = newline === '\r' && given.includes('\n') ? replaceUnquoted(given, dialect, '\\r?\\n', '\r') : given;
  if (!/^[,;] $/.test(delimiter)) return text;
  return replaceUnquoted(text, dialect, `${delimiter[0]}${isAll ? '(?! )' : '(?=[^ ])'}`, delimiter);
}

/** Splits text that starts on line `at`. Unless it `isAll`, its last row may be unfinished, and is given as `rest`. */
export function splitCsv(
  given: string,
  dialect: Dialect,
  at: number,
  isAll: boolean,
): { lines: CsvLine[]; rest: string; next: number } {
  const { delimiter, newline, quotes } = dialect;
  const text = evenedOut(given, dialect, isAll);
  const lines: CsvLine[] = [];
  let [start, next] = [0, at];
  const step = ({ data, errors, meta }: Papa.ParseStepResult<string[][]>): void => {
    const cells = data[0] as string[];
    const last = cells.at(-1) as string;
    // The CR of a CRLF is left in a last cell that has no quotes.
    if (last.endsWith('\r') && (text.endsWith(`${last}\n`, meta.cursor) || text.endsWith(last, meta.cursor)))
      cells[cells.length - 1] = last.slice(0, last.endsWith('\r\r') ? -2 : -1);
    const breaks = countIn(text.slice(start, meta.cursor - 1), newline);
    lines.push({ at: next, cells, isBroken: errors.length > 0, hasBreak: breaks > 0 });
    next += 1 + breaks;
    start = meta.cursor;
  };
  // Papa's fast mode is the one that knows no quotes.
  new Papa.Parser({ delimiter, newline, fastMode: !quotes, step }).parse(text, 0, !isAll);
  return { lines, rest: text.slice(start), next };
}
