import { encode, type Value } from '@stepwell/expressions';
import Papa from 'papaparse';
import { escapeFormula } from '../formulas.ts';

export interface CsvStyle {
  readonly delimiter?: string;
  readonly escapeFormulas?: boolean;
}

/** LibreOffice splits at commas, semicolons and tabs alike, so the rest of such a cell would be a formula. */
const INNER_FORMULA = /[,;\t|] *[-=+@]/;

/** Lines of CSV, each with its line end. Lists and maps are written as JSON, and null as an empty cell. */
export function toCsv(
  lines: readonly (readonly Value[])[],
  { delimiter = ',', escapeFormulas = true }: CsvStyle = {},
  isHeader = false,
): string {
  if (lines.length === 0) return '';
  const toCell = (cell: Value): string => {
    if (typeof cell === 'string') return escapeFormulas ? escapeFormula(cell) : cell;
    return cell === null ? '' : encode(cell);
  };
  // Quotes here leave a reader in no doubt about the delimiter.
  const needsQuotes = isHeader || lines[0]?.length === 1 ? /^$|[,;\t|]/ : INNER_FORMULA;
  const quotes = (cell: string): boolean => needsQuotes.test(cell);
  return `${Papa.unparse(
    lines.map((cells) => cells.map(toCell)),
    { delimiter, newline: '\n', quotes },
  )}\n`;
}
