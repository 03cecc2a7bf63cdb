import { listed } from '../../formats.ts';
import { isEmpty } from '../lines.ts';
import { badTable, type Source } from '../source.ts';
import { type Dialect, splitCsv } from './split.ts';

/** Some people type a space after each one. That reading comes first, and holds only if it fits as many lines. */
const DELIMITERS = [[', ', ','], ['; ', ';'], ['\t'], [' | ', '|']];
const SAMPLE_LINES = 200;

/** How many of the first lines this dialect splits into the same number of cells. */
function agreement(sample: string, isAll: boolean, dialect: Dialect, { header }: Source['args']): number {
  const whole = splitCsv(sample, dialect, 1, isAll).lines;
  const lines = (whole.length > 0 ? whole : splitCsv(sample, dialect, 1, true).lines)
    .filter(({ at, cells }) => at >= (header || 1) && !cells.every(isEmpty))
    .slice(0, SAMPLE_LINES);
  const widths = lines.map(({ cells, isBroken }) => (isBroken ? 1 : cells.length));
  const first = widths.findIndex((width) => width > 1);
  const split = widths.filter((width) => width > 1);
  // Only a title can come before the first line that is split. Other text merely holds this character.
  if (first < 0 || (first > 0 && (header !== undefined || split.length * 2 <= widths.length - first))) return 0;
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

  const best = (all: { delimiter: string; score: number }[]): typeof all =>
    all.filter(({ score }) => score > 0 && all.every((other) => other.score <= score));
  const scored = (delimiter: string) => ({
    delimiter,
    score: agreement(sample, isAll, { delimiter, newline, quotes }, args),
  });
  const fitting = best(DELIMITERS.flatMap((forms) => best(forms.map(scored)).slice(0, 1))).map((one) => one.delimiter);
  if (fitting.length < 2) return { delimiter: fitting[0] ?? usual, newline, quotes, hint };
  // Text in a table seldom holds tabs, and one on every line is no accident.
  if (fitting.includes('\t')) return { delimiter: '\t', newline, quotes, hint };
  const choices = listed(fitting.map((one) => JSON.stringify(one)));
  throw badTable(
    source,
    `from line ${args.header || 1} on, its cells could be separated by ${choices}; say which with "delimiter"`,
  );
}
