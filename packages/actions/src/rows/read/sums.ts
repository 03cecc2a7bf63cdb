// Tells a total from data: by its label or, where it has none, by adding up the columns above it.
import { isNumber, type Value } from '@stepwell/expressions';
import { filled, isEmpty, isNote, type Line } from './line.ts';

const TOTAL = /^(grand |sub)?(totals?|sum|summe|gesamt(summe)?|totaal|totale|合計)( ?\(.*\))? ?:?$/i;
/** What an amount may have beside its digits, its sign and its separators. */
const ORNAMENTS = new Set(Array.from("+)%$€£¥'’ \u00a0\u202f", (mark) => mark.charCodeAt(0)));
const MINUSES = new Set(Array.from('-−(', (mark) => mark.charCodeAt(0)));
const [ZERO, POINT, COMMA] = [48, 46, 44];
/** Doubles that are added in another order differ in their last digits. */
const TOLERANCE = 1e-10;

export function hasTotalLabel(line: Line): boolean {
  const [label, ...sums] = filled(line);
  return TOTAL.test(String(label).trim()) && sums.length > 0 && sums.every((cell) => /\d/.test(String(cell)));
}

/** The sum of a column. Text does not say whether 1.234 has a decimal point or a decimal comma, so both readings are kept. */
class Sum {
  byPoint = 0;
  byComma = 0;
  /** How many numbers other than zero it is made of. */
  terms = 0;
  filledCells = 0;

  /** Says whether the cell is a number. This runs for every cell of a file, and so it makes no objects. */
  add(cell: Value = null): boolean {
    if (typeof cell !== 'string') {
      if (cell !== null) this.filledCells += 1;
      return isNumber(cell) && this.#add(Number(cell), Number(cell));
    }
    let digits = 0;
    let sign = 1;
    let hasDigit = false;
    // The powers of ten that the digits after the last point, and after the last comma, come to. They are 0 without one.
    let afterPoint = 0;
    let afterComma = 0;
    for (let at = 0; at < cell.length; at += 1) {
      const code = cell.charCodeAt(at);
      if (code >= ZERO && code <= ZERO + 9) {
        digits = digits * 10 + (code - ZERO);
        afterPoint *= 10;
        afterComma *= 10;
        hasDigit = true;
      } else if (code === POINT) afterPoint = 1;
      else if (code === COMMA) afterComma = 1;
      else if (!hasDigit && MINUSES.has(code)) sign = -1;
      else if (!ORNAMENTS.has(code)) {
        hasDigit = false;
        break;
      }
    }
    if (hasDigit || !isEmpty(cell)) this.filledCells += 1;
    return hasDigit && this.#add((sign * digits) / (afterPoint || 1), (sign * digits) / (afterComma || 1));
  }

  #add(byPoint: number, byComma: number): true {
    this.byPoint += byPoint;
    this.byComma += byComma;
    if (byPoint !== 0) this.terms += 1;
    return true;
  }
}

const areEqual = (one: number, other: number): boolean =>
  Math.abs(one - other) <= TOLERANCE * Math.max(1000, Math.abs(one));

/** Adds up the rows of a table as they go by. It holds one sum for each column, and the last row. */
export class ColumnSums {
  readonly #sums: Sum[] = [];
  #count = 0;
  /** The last line that is not a note. It is not in the sums yet. */
  #last: Line | undefined;

  add(line: Line): void {
    if (isNote(line)) return;
    const cells = this.#last?.cells;
    this.#last = line;
    if (!cells) return;
    this.#count += 1;
    while (this.#sums.length < cells.length) this.#sums.push(new Sum());
    for (let index = 0; index < cells.length; index += 1) (this.#sums[index] as Sum).add(cells[index]);
  }

  /** The last row, if it may be a total. */
  findTotal(): Line | undefined {
    const last = this.#last;
    return last && (hasTotalLabel(last) || this.#isSum(last)) ? last : undefined;
  }

  #isSum(line: Line): boolean {
    const { cells } = line;
    const matched: Sum[] = [];
    for (const [index, cell] of cells.entries()) {
      if (isEmpty(cell)) continue;
      const [own, sum] = [new Sum(), this.#sums[index]];
      if (!sum || !own.add(cell)) return false;
      if (!areEqual(own.byPoint, sum.byPoint) && !areEqual(own.byComma, sum.byComma)) return false;
      matched.push(sum);
    }
    // A few small numbers, such as 1, 2 and 3, add up by chance. They count only if the row lacks what all others have.
    const lacksLabel = this.#sums.some(({ filledCells }, at) => filledCells === this.#count && isEmpty(cells[at]));
    const isLong = filled(line).join('').replace(/\D/g, '').length >= 3;
    return matched.some(({ terms }) => terms >= (lacksLabel ? 2 : isLong ? 3 : 5));
  }
}
