import { checkLimit, type Value } from '@stepwell/expressions';
import { MOST_COLUMNS } from '../../formats.ts';
import { isEmpty, type Line } from '../line.ts';
import { badTable, type Source } from '../source.ts';
import { checkEmptyLines } from '../text.ts';
import { plainNumber } from './numbers.ts';
import type { Attributes, Visitor } from './parts.ts';
import { isTrue, RichText, type Sheet, unescapeText, type Workbook } from './workbook.ts';

/** The column of a cell such as `AB12`, from 0. */
export function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at += 1) column = column * 26 + (reference.charCodeAt(at) & 31);
  if (column < 1 || column > MOST_COLUMNS) throw new Error(`a cell is named ${reference.slice(0, 20)}`);
  return column - 1;
}

/** `written` is the text of the cell's `v`, which for a formula is its last result. */
function cellValue({ t: type = 'n', s: style }: Attributes, written: string, workbook: Workbook): Value {
  if (type === 'str' || type === 'e' || type === 'd') return unescapeText(written);
  if (written === '') return null;
  if (type === 'b') return isTrue(written);
  if (type === 'n') return (workbook.numberReaders[Number(style ?? 0)] ?? plainNumber)(written);
  const shared = type === 's' ? workbook.strings[Number(written)] : undefined;
  if (shared === undefined) throw new Error('a cell refers to a text that the workbook lacks');
  return shared;
}

function lacksResult({ t: type = 'n' }: Attributes, written: string | undefined, workbook: Workbook): boolean {
  if (type === 'str') return written === undefined;
  return type !== 'inlineStr' && (!written || (type === 'n' && written === '0' && workbook.isUncomputed));
}

interface Reading {
  /** Is told of each range of merged cells, such as `A2:A4`, after the last row. */
  onMerge?(range: string): void;
  /** Only the sheet's shape is wanted, so a formula needs no result. */
  readonly isSample?: true;
}

/** The rows that hold something, in groups. */
export async function* readSheet(
  source: Source,
  workbook: Workbook,
  sheet: Sheet,
  { onMerge, isSample }: Reading,
): AsyncGenerator<Line[]> {
  const [lines, inline] = [[] as Line[], new RichText()];
  let [at, column, length, empty] = [0, 0, 0, 0];
  let [cells, cell, written] = [[] as Value[], {} as Attributes, undefined as string | undefined];
  let [isInValue, hasFormula] = [false, false];
  const endCell = (): void => {
    if (hasFormula && !isSample && lacksResult(cell, written, workbook)) {
      const fault = `the formula in row ${at}, column ${column + 1} has never been computed`;
      throw badTable(source, `${fault}; open the workbook in a spreadsheet, recalculate it, and save it again`);
    }
    const value = cell.t === 'inlineStr' ? inline.take() : cellValue(cell, written ?? '', workbook);
    if (value === null) return;
    while (cells.length < column) cells.push(null);
    cells[column] = value;
  };
  const visitor: Visitor = {
    open(name, attributes) {
      if (name === 'c') {
        [cell, written, hasFormula] = [attributes, undefined, false];
        column = attributes.r ? columnOf(attributes.r) : column + 1;
        if (column >= MOST_COLUMNS) throw new Error(`row ${at} has too many cells`);
      } else if (name === 'v') [isInValue, written] = [true, ''];
      else if (name === 'f') hasFormula = true;
      else if (name === 'row') {
        const next = Number(attributes.r ?? at + 1);
        if (!(next > at)) throw new Error(`its rows are out of order after row ${at}`);
        [at, column, length, cells] = [next, -1, 0, []];
      } else if (name === 'mergeCell') onMerge?.(attributes.ref ?? '');
      else inline.open(name);
    },
    text(text) {
      length += text.length;
      if (isInValue) written += text;
      else inline.add(text);
    },
    close(name) {
      if (name === 'v') isInValue = false;
      else if (name === 'c') endCell();
      else if (name !== 'row') inline.close(name);
      else if (cells.every(isEmpty)) empty += 1;
      else lines.push({ at, cells });
    },
  };
  for await (const _ of workbook.parts.stream(sheet.part, visitor)) {
    checkLimit(source.context.limits, 'valueBytes', length, `row ${at} so far`);
    checkEmptyLines(source, empty);
    if (lines.length > 0) yield lines.splice(0);
  }
}
