import type { Value } from '@stepwell/expressions';

export interface Line {
  readonly at: number;
  readonly cells: Value[];
}

export interface Table {
  /** What `at` counts. A sheet has rows, and they end at their last cell that holds something. */
  readonly unit: 'line' | 'row';
  readonly header?: Line;
  /** The lines above the header, or the last of them if there are very many. */
  readonly titles: readonly Line[];
  readonly body: AsyncIterable<Line[]>;
}

export const isEmpty = (cell: Value = null): boolean =>
  cell === null || (typeof cell === 'string' && cell.trim() === '');

export const filled = ({ cells }: Line): Value[] => cells.filter((cell) => !isEmpty(cell));

/** Whether the line has one cell, with a letter in it. */
export function isNote({ cells }: Line): boolean {
  let text: Value = null;
  for (const cell of cells) {
    if (isEmpty(cell)) continue;
    if (text !== null) return false;
    text = cell;
  }
  return typeof text === 'string' && /\p{L}/u.test(text);
}

/** Whether an empty line follows. A cell may hold line breaks. */
export function isApart(line: Line, next: Line, unit: Table['unit']): boolean {
  const breaks = unit === 'line' ? line.cells.join('').split(/\r\n?|\n/).length - 1 : 0;
  return next.at > line.at + 1 + breaks;
}
