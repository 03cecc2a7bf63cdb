import { formatCount } from '@stepwell/expressions';
import { MOST_COLUMNS } from '../../formats.ts';
import { isEscapedFormula } from '../../formulas.ts';
import { findHeader } from '../header.ts';
import { isEmpty } from '../line.ts';
import { toRows } from '../lines.ts';
import { badTable, type Found, peek, quoted, type Source } from '../source.ts';
import { checkEmptyLines, checkRowLength, countIn, readText } from '../text.ts';
import { findDialect } from './dialect.ts';
import { type CsvLine, type Dialect, splitCsv } from './split.ts';

const SAMPLE_LENGTH = 64 * 1024;
const QUOTE_HINT = 'Close it, or set "quotes" to false if quotation marks are ordinary characters in this file';

function unescapeFormulas(source: Source, { at, cells }: CsvLine): void {
  for (let index = 0; index < cells.length; index += 1) {
    const cell = cells[index] as string;
    if (!isEscapedFormula(cell)) continue;
    if (cell.endsWith("'") && source.args.escapeFormulas === undefined) {
      const fault = `line ${at} has ${quoted(cell)}, whose first apostrophe may be data, or may only keep it from being a formula`;
      throw badTable(source, `${fault}; set "escapeFormulas" to false to keep it, or to true to drop it`);
    }
    if (source.args.escapeFormulas === undefined)
      source.context.secrets.noteOnce(
        `${source.name}: the apostrophe that keeps text such as '=1+1 from being a formula is dropped; "escapeFormulas": false keeps it`,
      );
    cells[index] = cell.slice(1);
  }
}

/** Two stray quotation marks make one cell of the rows between them. Tabs and ditto marks give that away. */
function joinsRows({ cells }: CsvLine, { delimiter, newline }: Dialect): boolean {
  return cells.some((cell, index) => {
    if (!cell.includes(newline) || !cell.includes(delimiter)) return false;
    const pieces = cell.split(newline).map((text) => text.split(delimiter));
    const [first = [], last = []] = [pieces[0], pieces.at(-1)];
    const areRows =
      first.length === cells.length - index &&
      last.length === index + 1 &&
      pieces.slice(1, -1).every(({ length }) => length === cells.length);
    return areRows && (delimiter === '\t' || (isEmpty(first[0]) && isEmpty(last.at(-1))));
  });
}

/** The lines that hold something, in groups. */
async function* readLines(source: Source, usual: string): AsyncGenerator<CsvLine[]> {
  const { first, isAll, all } = await peek(readText(source), (read) => read.join('').length >= SAMPLE_LENGTH);
  const dialect = findDialect(source, first.join(''), isAll, usual);
  let [pending, triedLength, at, empty] = ['', 0, 1, 0];
  const split = (isEnd: boolean): CsvLine[] => {
    const { lines, rest, next } = splitCsv(pending, dialect, at, isEnd);
    [pending, triedLength, at] = [rest, rest.length, next];
    const filled = lines.filter((line) => {
      if (line.at === 1 && dialect.hint) return false;
      if (line.isBroken)
        throw badTable(source, `a quoted cell in the row on line ${line.at} is not closed at its end. ${QUOTE_HINT}`);
      if (line.hasBreak && source.args.quotes === undefined && joinsRows(line, dialect)) {
        const remedy = 'set "quotes" to false if they are ordinary characters, or to true if they enclose one cell';
        throw badTable(source, `quotation marks join line ${line.at} with lines that look like rows; ${remedy}`);
      }
      if (source.args.escapeFormulas !== false) unescapeFormulas(source, line);
      return !line.cells.every(isEmpty);
    });
    empty += lines.length - filled.length;
    checkEmptyLines(source, empty);
    checkRowLength(source, rest.length, at, rest.includes('"') ? `. A quote may be open. ${QUOTE_HINT}` : '');
    if (!rest.includes('"') && countIn(rest, dialect.delimiter) > MOST_COLUMNS)
      throw badTable(source, `line ${at} has more than ${formatCount(MOST_COLUMNS)} columns`);
    return filled;
  };
  for await (const text of all) {
    pending += text;
    // A long row is parsed again only when it has doubled, or else the work would grow with its square.
    if (pending.length >= Math.min(2 * triedLength, source.context.limits.valueBytes)) yield split(false);
  }
  yield split(true);
}

export async function* readCsv(source: Source, usualDelimiter: string): AsyncGenerator<Found[]> {
  if (source.start.length === 0 && source.args.header !== false)
    throw badTable(source, 'it is empty, without even a header; if it never has one, set "header" to false');
  yield* toRows(source, await findHeader(source, readLines(source, usualDelimiter), 'line'));
}
