import { listed } from '../../formats.ts';
import { isComment } from '../header.ts';
import { isEmpty } from '../line.ts';
import { badTable, type Source } from '../source.ts';
import { type CsvLine, type Dialect, splitCsv } from './split.ts';

const DELIMITERS = [',', ';', '\t', '|'];
const SAMPLE_LINES = 200;

function firstLines(sample: string, isAll: boolean, dialect: Dialect, from: number): CsvLine[] {
  const whole = splitCsv(sample, dialect, 1, isAll).lines;
  const lines = whole.length > 0 ? whole : splitCsv(sample, dialect, 1, true).lines;
  return lines.filter(({ at, cells }) => at >= from && !cells.every(isEmpty)).slice(0, SAMPLE_LINES);
}

/** Whether the likely header has a space after each delimiter. The space is then part of the delimiter. */
function isSpaced(lines: readonly CsvLine[]): boolean {
  const [, ...later] = lines.find((line) => line.cells.length > 1 && !isComment(line))?.cells ?? [];
  return !later.every(isEmpty) && later.every((cell) => cell === '' || cell.startsWith(' '));
}

/** How many of the lines have the same number of cells, which is more than one. */
function agreement(lines: readonly CsvLine[], mayHaveTitle: boolean): number {
  const widths = lines.map(({ cells, isBroken }) => (isBroken ? 1 : cells.length));
  const first = widths.findIndex((width) => width > 1);
  const split = widths.filter((width) => width > 1);
  // Only a title can come before the first line that is split. Other text merely holds this character.
  if (first < 0 || (first > 0 && (!mayHaveTitle || split.length * 2 <= widths.length - first))) return 0;
  return Math.max(...split.map((width) => split.filter((other) => other === width).length));
}

/** Works out from the start of a file how it is written. `hint` is the first line, if that names the delimiter for Excel. */
export function findDialect(source: Source, sample: string, isAll: boolean, usual: string): Dialect & { hint: string } {
  const { args } = source;
  const quotes = args.quotes ?? true;
  const newline = /\r*\n|\r/.exec(quotes ? sample.replace(/"[^"]*"/g, '') : sample)?.[0] === '\r' ? '\r' : '\n';
  const [hint = '', hinted] = /^"?sep=([^"\r\n])"?[,;\t]*(?:\r\n|\n|\r)/i.exec(sample) ?? [];
  const stated = args.delimiter ?? hinted;
  if (stated) return { delimiter: stated, newline, quotes, hint };

  const linesBy = (delimiter: string): CsvLine[] =>
    firstLines(sample, isAll, { delimiter, newline, quotes }, args.header || 1);
  const scored = DELIMITERS.map((mark) => {
    const delimiter = ',;'.includes(mark) && isSpaced(linesBy(mark)) ? `${mark} ` : mark;
    return { delimiter, score: agreement(linesBy(delimiter), args.header === undefined) };
  });
  const best = Math.max(1, ...scored.map(({ score }) => score));
  const fitting = scored.filter(({ score }) => score === best).map(({ delimiter }) => delimiter);
  if (fitting.length < 2) return { delimiter: fitting[0] ?? usual, newline, quotes, hint };
  // Text in a table seldom holds tabs, and one on every line is no accident.
  if (fitting.includes('\t')) return { delimiter: '\t', newline, quotes, hint };
  const choices = listed(fitting.map((one) => JSON.stringify(one)));
  throw badTable(
    source,
    `from line ${args.header || 1} on, its cells could be separated by ${choices}; say which with "delimiter"`,
  );
}
