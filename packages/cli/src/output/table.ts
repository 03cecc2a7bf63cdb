import { stripVTControlCharacters } from 'node:util';
import { paint } from './terminal.ts';

/** East Asian characters and emoji take two columns of a terminal. */
const WIDE = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60]|\p{Emoji_Presentation}/gu;

const widthOf = (cell: string): number => stripVTControlCharacters(cell).replace(WIDE, '__').length;

export function table(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => {
      widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
    });
  }
  const pad = (cell: string, column: number): string => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell));
  return rows.map((row) => `${row.map(pad).join('  ').trimEnd()}\n`).join('');
}

type Rows = readonly (readonly string[])[];

/** Nothing where there are no rows. */
export function headedTable(heading: readonly string[], rows: Rows): string {
  return rows.length === 0 ? '' : table([heading.map((title) => paint('bold', title, process.stdout)), ...rows]);
}

/** A headed table after an empty line. */
export function section(heading: readonly string[], rows: Rows): string {
  return rows.length === 0 ? '' : `\n${headedTable(heading, rows)}`;
}
