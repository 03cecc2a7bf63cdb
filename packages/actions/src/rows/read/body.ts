// Which of the lines below the header are data.

import { filled, isApart, isNote, type Line, type Table } from './line.ts';
import { Parts } from './repeats.ts';
import { FirstTable } from './second-table.ts';
import { badTable, quoted, type Source } from './source.ts';
import { hasTotalLabel } from './sums.ts';

/** How many of the last lines are searched for a footer. */
const FOOTER_LINES = 20;

/** Refuses last lines that may be a sum, or notes that an empty line sets off from the table. */
function checkNoFooter(source: Source, last: readonly Line[], { header, unit }: Table, total?: Line): void {
  const end = last.findLastIndex((line) => !isNote(line));
  const row = last[end];
  if (!row) return;
  const refuse = (line: Line, sign: string, what: string): never => {
    const count = last.length - last.indexOf(line);
    const them = count === 1 ? 'it' : `the last ${count} ${unit}s`;
    const fault = `${unit} ${line.at} ${sign}, so it may be ${what} and not data`;
    throw badTable(source, `${fault}; set "footer" to ${count} to leave ${them} out, or to 0 to keep ${them}`);
  };
  const startOf = (line: Line): string => `starts with ${quoted(filled(line)[0])}`;
  if (row === total) refuse(row, hasTotalLabel(row) ? startOf(row) : `adds up the ${unit}s above it`, 'a sum');
  const note = last.find((line, index) => index > end && isApart(last[index - 1] as Line, line, unit));
  // Where all the lines above are set apart too, an empty line says nothing.
  const above = [header, ...last.slice(0, end + 1)].filter((line) => line !== undefined);
  const isSpaced = above.length > 1 && above.slice(1).every((line, index) => isApart(above[index] as Line, line, unit));
  if (note && !isSpaced && filled(row).length > 1) refuse(note, startOf(note), 'a note');
}

/** Leaves out what the arguments say. The last lines are held back until it is known that more follow. */
export async function* dataLines(source: Source, table: Table): AsyncGenerator<Line[]> {
  const { footer, skip = 0, secondTable } = source.args;
  const parts = new Parts(source, table);
  // A second table that is left out goes before the footer, which is then the first table's. Otherwise it is looked
  // for only in what the footer leaves.
  const cutter = secondTable === 'skip' ? new FirstTable(source, table) : undefined;
  const checker = secondTable ? undefined : new FirstTable(source, table);
  const checked = (lines: Line[]): Line[] => parts.withoutRepeats(checker?.take(lines) ?? lines);
  let [held, seen] = [[] as Line[], 0];
  const release = (lines: Line[]): Line[] => {
    const all = held.concat(lines);
    held = all.splice(Math.max(0, all.length - (footer ?? FOOTER_LINES)));
    return checked(all);
  };
  for await (const lines of table.body) {
    const below = seen < skip ? lines.slice(skip - seen) : lines;
    seen += lines.length;
    yield release(cutter?.take(below) ?? below);
  }
  const last = [
    ...release(cutter?.rest() ?? []),
    ...checked(footer === undefined ? held : []),
    ...parts.withoutRepeats(checker?.rest() ?? []),
  ];
  if (footer === undefined) checkNoFooter(source, held, table, parts.findTotal());
  yield last;
}
