// Files that were joined, and reports with pages, have their header more than once.
import type { Value } from '@stepwell/expressions';
import { isData } from './header.ts';
import { filled, isNote, type Line, type Table } from './line.ts';
import { badTable, type Source } from './source.ts';
import { ColumnSums } from './sums.ts';

/** The byte-order mark of a file that was appended keeps its first cell's quotes from being read as such. */
function asName(cell: Value = null): string {
  const text = String(cell ?? '');
  return (text[0] === '\ufeff' ? text.replace(/^\ufeff"(.*)"$/, '$1') : text).trim();
}

/** Gives a test of whether a line is the same as the header. */
export function likeHeader({ header }: Table): (line: Line) => boolean {
  const names = header?.cells.map(asName);
  return ({ cells }) => names?.every((name, index) => name === asName(cells[index])) ?? false;
}

/** Whether the line begins as one of the title's lines does, and is no row that merely has the same first cell. */
export function isLikeTitle(line: Line, { titles }: Table): boolean {
  const cells = filled(line);
  return titles
    .map(filled)
    .some((title) => String(cells[0]) === String(title[0]) && (cells.length === title.length || !cells.some(isData)));
}

const shapeOf = (line: Line | undefined): string | undefined => line && filled(line).map(isData).join();

/** The first of the lines above a repeated header that may be its part's title. There are no more of them than the title has. */
function findTitle(above: readonly Line[], table: Table): Line | undefined {
  const { header, titles } = table;
  const width = header ? filled(header).length : 0;
  // A title may say something else in each part, as "Page 2" does, but it keeps its shape.
  const unlike = above.findLastIndex((line, index) => shapeOf(line) !== shapeOf(titles.at(index - above.length)));
  return above.find(
    (line, index) =>
      isLikeTitle(line, table) ||
      (index > unlike && filled(line).length < width) ||
      (index === above.length - 1 && isNote(line) && width > 1),
  );
}

/** Leaves out or refuses the lines that repeat the header, and adds up the others. */
export class Parts {
  readonly #source: Source;
  readonly #table: Table;
  readonly #isHeader: (line: Line) => boolean;
  /** The last lines of the current part. */
  #above: Line[] = [];
  readonly #whole = new ColumnSums();
  #part = this.#whole;

  constructor(source: Source, table: Table) {
    this.#source = source;
    this.#table = table;
    this.#isHeader = source.args.repeatedHeader === 'keep' ? () => false : likeHeader(table);
  }

  withoutRepeats(lines: readonly Line[]): Line[] {
    const titleLines = this.#table.titles.length;
    return lines.filter((line) => {
      if (this.#isHeader(line)) {
        this.#checkSkippable(line.at);
        [this.#above, this.#part] = [[], new ColumnSums()];
        return false;
      }
      if (titleLines > 0 && this.#above.push(line) > titleLines) this.#above.shift();
      this.#whole.add(line);
      if (this.#part !== this.#whole) this.#part.add(line);
      return true;
    });
  }

  /** The last row so far, if it may be the total of its part or of all parts. */
  findTotal(): Line | undefined {
    return this.#part.findTotal() ?? this.#whole.findTotal();
  }

  #checkSkippable(at: number): void {
    const { unit } = this.#table;
    const { repeatedHeader, skip, footer } = this.#source.args;
    const refuse = (fault: string): never => {
      throw badTable(this.#source, `${unit} ${at} repeats the header${fault}`);
    };
    if (repeatedHeader !== 'skip') refuse('; set "repeatedHeader" to skip to leave it out, or to keep if it is data');
    const remedy =
      'read the parts as files of their own, or set "repeatedHeader" to keep and pass over those rows in the steps';
    if (skip || footer)
      refuse(`, so the rows that "${skip ? 'skip' : 'footer'}" leaves out may be repeated there too; ${remedy}`);
    const total = this.findTotal();
    const line = total ?? findTitle(this.#above, this.#table);
    if (line) refuse(`, and ${unit} ${line.at} above it may be ${total ? 'a sum' : 'a title'} and not data; ${remedy}`);
  }
}
