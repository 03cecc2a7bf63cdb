// Where a second table begins below the first: after an empty line, with words in columns that have held only data.
import type { Value } from '@stepwell/expressions';
import { isData, isPlaceholder, isYear } from './header.ts';
import { filled, isApart, isEmpty, isNote, type Line, type Table } from './line.ts';
import { isLikeTitle, likeHeader } from './repeats.ts';
import { badTable, quoted, type Source } from './source.ts';
import { hasTotalLabel } from './sums.ts';

/** How many lines a second table's title may have. */
const TITLE_LINES = 20;
const AMOUNT = /^[-−+(]?[$€£¥]? ?[-−]?\d[\d.,'’\s]{0,40}[$€£¥%]?\)?$/;

/** A number, an amount, a date, an email address or a sheet's boolean. */
const isValue = (cell: Value): boolean => typeof cell !== 'string' || isData(cell) || AMOUNT.test(cell.trim());

/** A table's header may have years, but no other values, and none of what people type where they have no value. */
const mayBeHeader = ({ cells }: Line): boolean =>
  cells.every((cell) => isEmpty(cell) || isYear(cell) || !(isValue(cell) || isPlaceholder(cell)));

function startsWithDigit(cell: Value): boolean {
  const code = typeof cell === 'string' ? cell.charCodeAt(0) : 0;
  return code >= 48 && code <= 57;
}

/** Passes on the lines of the first table. At a second one it fails or, under `secondTable: skip`, passes on no more. */
export class FirstTable {
  readonly #source: Source;
  readonly #table: Table;
  readonly #isHeader: (line: Line) => boolean;
  readonly #isWide: boolean;
  /** What each column has held so far. One word makes it a column of words. */
  readonly #kinds: ('values' | 'words' | undefined)[] = [];
  /** Lines of one cell after an empty line. What follows them shows whether they are a title. */
  #held: Line[] = [];
  #above: Line | undefined;
  /** The least distance between two lines so far. It is 2 in a file that has an empty line after every row. */
  #spacing = Number.POSITIVE_INFINITY;
  #isSetOff = false;
  #hasEnded = false;

  constructor(source: Source, table: Table) {
    const { names } = source.args;
    this.#source = source;
    this.#table = table;
    this.#isHeader = likeHeader(table);
    this.#isWide = (table.header ? filled(table.header) : [...(names ?? [])]).length > 1;
    this.#above = table.header;
  }

  take(lines: readonly Line[]): Line[] {
    const taken: Line[] = [];
    for (const line of lines) {
      if (this.#hasEnded) break;
      const above = this.#above ?? line;
      const distance = line.at - above.at;
      const mayBegin =
        this.#held.length > 0 || (distance > 1 && mayBeHeader(line) && isApart(above, line, this.#table.unit));
      if (this.#held.length === 0) this.#isSetOff = distance > this.#spacing;
      if (distance > 0 && distance < this.#spacing) this.#spacing = distance;
      this.#above = line;
      if (mayBegin) this.#judge(line, taken);
      else this.#accept(line, taken);
    }
    return taken;
  }

  /** The lines that are still held when the file ends. No table follows them, so they are rows or notes. */
  rest(): Line[] {
    return this.#held.splice(0);
  }

  #judge(line: Line, taken: Line[]): void {
    if (this.#isWide && isNote(line) && this.#held.length < TITLE_LINES) {
      this.#held.push(line);
      return;
    }
    const lines = [...this.#held.splice(0), line];
    const start = this.#isHeader(line) ? undefined : lines.findLast((one) => this.#isForeign(one));
    if (start) this.#end(lines[0] as Line, start);
    else for (const one of lines) this.#accept(one, taken);
  }

  #accept(line: Line, taken: Line[]): void {
    taken.push(line);
    const { cells } = line;
    for (let index = 0; index < cells.length; index += 1) {
      const kind = this.#kinds[index];
      const cell = cells[index] ?? null;
      if (kind === 'words' || (kind === 'values' && startsWithDigit(cell)) || isEmpty(cell)) continue;
      if (isValue(cell)) this.#kinds[index] = 'values';
      else if (!isPlaceholder(cell) && !this.#isFrame(line)) this.#kinds[index] = 'words';
    }
  }

  /** The header, the title and a total say nothing about the columns, and have arguments of their own. */
  #isFrame(line: Line): boolean {
    return this.#isHeader(line) || isLikeTitle(line, this.#table) || hasTotalLabel(line);
  }

  /** The columns in which the line has a word below nothing but values. */
  #contrasts({ cells }: Line): number[] {
    return cells.flatMap((cell, index) =>
      this.#kinds[index] === 'values' && !isValue(cell) && /\p{L}/u.test(String(cell)) ? index : [],
    );
  }

  /** One word is too little if all lines are as far apart, or if it may be a code such as "B12". */
  #isForeign(line: Line): boolean {
    const words = this.#contrasts(line).map((index) => String(line.cells[index]));
    const isEnough = words.length > 1 || (this.#isSetOff && words.some((word) => !/\d/.test(word)));
    return isEnough && mayBeHeader(line) && !this.#isFrame(line);
  }

  #end(first: Line, start: Line): void {
    const [source, { unit }] = [this.#source, this.#table];
    if (source.args.secondTable === 'skip') {
      source.context.log(`${source.name}: a second table is left out, from ${unit} ${first.at} on`, 'note');
      this.#hasEnded = true;
      return;
    }
    const [column = 0] = this.#contrasts(start);
    const fault =
      `a second table may begin at ${unit} ${first.at}, after an empty ${unit}: ${unit} ${start.at} has ` +
      `${quoted(start.cells[column])} in column ${column + 1}, which has no words above it`;
    const orHeader = this.#isWide && isNote(start) ? '' : `, or set "header" to ${start.at} to read only the second`;
    throw badTable(source, `${fault}; set "secondTable" to skip to leave it out, or to keep if it is data${orHeader}`);
  }
}
