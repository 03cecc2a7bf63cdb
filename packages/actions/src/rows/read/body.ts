// Which of the lines below the header are data.

import type { Value } from '@stepwell/expressions';
import { isData } from './header.ts';
import { filled, isApart, type Line, type Table } from './line.ts';
import { badTable, quoted, type Source } from './source.ts';

/** How many of the last lines are searched for a footer. */
const FOOTER_LINES = 20;
const TOTAL = /^(grand |sub)?(totals?|sum|summe|gesamt(summe)?|totaal|totale|合計)( ?\(.*\))? ?:?$/i;

function isTotal(line: Line): boolean {
  const [label, ...sums] = filled(line);
  return TOTAL.test(String(label).trim()) && sums.length > 0 && sums.every((cell) => /\d/.test(String(cell)));
}

function isNote(line: Line): boolean {
  const [text, ...more] = filled(line);
  return more.length === 0 && typeof text === 'string' && /\p{L}/u.test(text);
}

/** Refuses last lines that may be a sum, or notes that an empty line sets off from the table. */
function checkNoFooter(source: Source, last: readonly Line[], { header, unit }: Table): void {
  const end = last.findLastIndex((line) => !isNote(line));
  const row = last[end];
  if (!row) return;
  const refuse = (line: Line, what: string): never => {
    const count = last.length - last.indexOf(line);
    const them = count === 1 ? 'it' : `the last ${count} ${unit}s`;
    const fault = `${unit} ${line.at} starts with ${quoted(filled(line)[0])}, so it may be ${what} and not data`;
    throw badTable(source, `${fault}; set "footer" to ${count} to leave ${them} out, or to 0 to keep ${them}`);
  };
  if (isTotal(row)) refuse(row, 'a sum');
  const note = last.find((line, index) => index > end && isApart(last[index - 1] as Line, line, unit));
  // Where all the lines above are set apart too, an empty line says nothing.
  const above = [header, ...last.slice(0, end + 1)].filter((line) => line !== undefined);
  const isSpaced = above.length > 1 && above.slice(1).every((line, index) => isApart(above[index] as Line, line, unit));
  if (note && !isSpaced && filled(row).length > 1) refuse(note, 'a note');
}

/** The byte-order mark of a file that was appended keeps its first cell's quotes from being read as such. */
function asName(cell: Value = null): string {
  const text = String(cell ?? '');
  return (text[0] === '\ufeff' ? text.replace(/^\ufeff"(.*)"$/, '$1') : text).trim();
}

/** What the line above a repeated header is, if it may belong to a part's frame and not to its data. */
function frameKind(line: Line, { header, title }: Table): string | undefined {
  if (isTotal(line)) return 'a sum';
  if (!title || !header) return undefined;
  const [cells, titles] = [filled(line), filled(title)];
  const isLikeTitle = String(cells[0]) === String(titles[0]) && (cells.length === titles.length || !cells.some(isData));
  return isLikeTitle || (isNote(line) && filled(header).length > 1) ? 'a title' : undefined;
}

/** Files that were joined, and reports with pages, have their header more than once. */
function repeatFilter(source: Source, table: Table): (lines: Line[]) => Line[] {
  const { header, unit } = table;
  const { repeatedHeader, skip, footer } = source.args;
  if (!header || repeatedHeader === 'keep') return (lines) => lines;
  const names = header.cells.map(asName);
  let above: Line | undefined;
  const checkSkippable = (at: number): void => {
    const refuse = (fault: string): never => {
      throw badTable(source, `${unit} ${at} repeats the header${fault}`);
    };
    if (repeatedHeader !== 'skip') refuse('; set "repeatedHeader" to skip to leave it out, or to keep if it is data');
    const remedy =
      'read the parts as files of their own, or set "repeatedHeader" to keep and pass over those rows in the steps';
    if (skip || footer)
      refuse(`, so the rows that "${skip ? 'skip' : 'footer'}" leaves out may be repeated there too; ${remedy}`);
    const kind = above && frameKind(above, table);
    if (kind) refuse(`, and ${unit} ${above?.at} above it may be ${kind} and not data; ${remedy}`);
  };
  return (lines) =>
    lines.filter((line) => {
      const isOther = names.some((name, index) => name !== asName(line.cells[index]));
      if (!isOther) checkSkippable(line.at);
      above = line;
      return isOther;
    });
}

/** Leaves out what the arguments say. The last lines are held back until it is known that more follow. */
export async function* dataLines(source: Source, table: Table): AsyncGenerator<Line[]> {
  const { footer, skip = 0 } = source.args;
  const withoutRepeats = repeatFilter(source, table);
  let [held, seen] = [[] as Line[], 0];
  for await (const lines of table.body) {
    const all = held.concat(seen < skip ? lines.slice(skip - seen) : lines);
    seen += lines.length;
    held = all.splice(Math.max(0, all.length - (footer ?? FOOTER_LINES)));
    yield withoutRepeats(all);
  }
  if (footer !== undefined) return;
  checkNoFooter(source, held, table);
  yield withoutRepeats(held);
}
