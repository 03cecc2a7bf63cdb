import stringWidth from 'string-width';
import { paint } from './terminal.ts';

type Rows = readonly (readonly string[])[];

export function table(rows: Rows): string {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => {
      widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
    });
  }
  const pad = (cell: string, column: number): string => cell + ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
  return rows.map((row) => `${row.map(pad).join('  ').trimEnd()}\n`).join('');
}

/** Nothing where there are no rows. */
export function headedTable(heading: readonly string[], rows: Rows): string {
  return rows.length === 0 ? '' : table([heading.map((title) => paint('bold', title, process.stdout)), ...rows]);
}

/** A headed table after an empty line. */
export function section(heading: readonly string[], rows: Rows): string {
  return rows.length === 0 ? '' : `\n${headedTable(heading, rows)}`;
}
