// The XML of one sheet. Text stands in its cell, so that no table of all texts has to be held in memory.
import { encode, formatCount, isNumber, Numeral, type Value } from '@stepwell/expressions';
import type { ActionContext } from '../../action.ts';
import { invalidArguments } from '../../errors.ts';
import { checkWellFormed } from '../../files/charset.ts';
import { escapeFormula } from '../formulas.ts';
import type { Grid } from './grid.ts';

export const MAIN = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main';
const CELL_LENGTH = 32_767;
/** A spreadsheet keeps 15 digits, and shows a number of over 11 with an exponent unless its format says otherwise. */
const [LEAST_ROUNDED, LEAST_ABBREVIATED] = [1e15, 1e11];

/** `quotePrefix` keeps text from becoming a formula when someone edits its cell. */
export const STYLES =
  `<styleSheet xmlns="${MAIN}"><fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>` +
  '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>' +
  '<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs><cellXfs count="4"><xf xfId="0"/>' +
  '<xf xfId="0" fontId="1" applyFont="1" quotePrefix="1"/><xf xfId="0" quotePrefix="1"/><xf xfId="0" numFmtId="1" applyNumberFormat="1"/></cellXfs>' +
  '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>';
const [HEADER, NO_FORMULA, ALL_DIGITS] = [' s="1"', ' s="2"', ' s="3"'];

/** XML cannot hold most control characters, so a workbook writes them as `_x000B_`. Text that looks like that is escaped too. */
export function escapeXml(text: string): string {
  return text
    .replace(
      /_(?=x[\dA-Fa-f]{4})|[^\t\n\r -\ufffd]/g,
      (char) => `_x${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
    )
    .replace(/[&<>"\r]/g, (char) => `&#${char.charCodeAt(0)};`);
}

const lettersOf = (column: number): string =>
  (column < 26 ? '' : lettersOf(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));

function isHeld(number: number | Numeral): boolean {
  // A graph file's 2.0 is a Numeral too.
  if (number instanceof Numeral) return /^-?\d{1,15}\.0$/.test(number.text);
  return Math.abs(number) < LEAST_ROUNDED || Number(number.toPrecision(15)) === number;
}

export async function* sheetXml({ columns, rows }: Grid, { secrets }: ActionContext): AsyncGenerator<string> {
  const letters = columns.map((_, column) => lettersOf(column));
  let line = 0;
  const toCell = (cell: Value, column: number, subject: string): string => {
    const start = `<c r="${letters[column]}${line}"`;
    if (cell === null) return '';
    if (typeof cell === 'boolean') return `${start} t="b"><v>${Number(cell)}</v></c>`;
    if (isNumber(cell)) {
      const isLong =
        Number.isInteger(cell) && Math.abs(Number(cell)) >= LEAST_ABBREVIATED && Math.abs(Number(cell)) < LEAST_ROUNDED;
      if (isHeld(cell)) return `${start}${isLong ? ALL_DIGITS : ''}><v>${cell}</v></c>`;
      secrets.noteOnce(`numbers in the column "${columns[column]}" that a spreadsheet would round are written as text`);
    }
    const text = checkWellFormed(typeof cell === 'string' ? cell : encode(cell), subject);
    if (text.length > CELL_LENGTH) {
      const fault = `${subject} has ${formatCount(text.length)} characters in the column "${columns[column]?.slice(0, 60)}"`;
      throw invalidArguments(`${fault}, and a cell of a sheet holds ${formatCount(CELL_LENGTH)}; write csv or jsonl`);
    }
    const style = line === 1 ? HEADER : escapeFormula(text) === text ? '' : NO_FORMULA;
    return `${start}${style} t="inlineStr"><is><t xml:space="preserve">${escapeXml(text)}</t></is></c>`;
  };
  const toRow = (cells: readonly Value[], subject: string): string =>
    `<row r="${++line}">${cells.map((cell, column) => toCell(cell, column, subject)).join('')}</row>`;

  const frozen =
    '<sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView>';
  yield `<worksheet xmlns="${MAIN}"><sheetViews>${frozen}</sheetViews><sheetFormatPr defaultColWidth="18" defaultRowHeight="15"/>`;
  yield `<sheetData>${toRow(columns, 'the header')}`;
  for await (const group of rows()) yield group.map(({ at, cells }) => toRow(cells, `row ${at}`)).join('');
  yield '</sheetData></worksheet>';
}
