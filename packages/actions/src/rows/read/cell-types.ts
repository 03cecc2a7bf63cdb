// Reads a cell as the type that `columns` states. Each reader gives undefined for a cell that is not of its type.
import { encode, exactNumber, isNumber, isWhole, tryParseJson, type Value } from '@stepwell/expressions';
import type { Column } from './arguments.ts';

interface CellType {
  /** Completes "is not …". */
  readonly wanted: string;
  /** What settles a cell that is written in another way. */
  readonly hint?: string;
  read(cell: Value): Value | undefined;
}

const BOOLEANS = new Map<string, boolean>([
  ...['true', 't', 'yes', 'y', '1'].map((word) => [word, true] as const),
  ...['false', 'f', 'no', 'n', '0'].map((word) => [word, false] as const),
]);
const GROUPERS = { '.': '[.]', ',': ',', ' ': '[ \u00a0\u202f]', "'": "['’]" };

function numberType({ type, decimal = '.', thousands }: Column): CellType {
  const grouped = thousands ? String.raw`|[1-9]\d{0,2}(?:${GROUPERS[thousands]}\d{3})+` : '';
  const pattern = new RegExp(String.raw`^([-+−]?)(\d*${grouped})(?:[${decimal}](\d+))?(e[-+]?[0-2]?\d{1,2})?$`, 'i');
  const parse = (text: string): Value | undefined => {
    const [, sign, whole = '', fraction, exponent = ''] = pattern.exec(text.trim()) ?? [];
    // As an integer, 1.000 is more likely a thousand than one.
    if ((!whole && !fraction) || (type === 'integer' && fraction?.length === 3 && !thousands)) return undefined;
    const digits = (thousands ? whole.replace(/\D/g, '') : whole) || '0';
    return exactNumber(`${sign && sign !== '+' ? '-' : ''}${digits}${fraction ? `.${fraction}` : ''}${exponent}`);
  };
  return {
    wanted: type === 'integer' ? 'a whole number' : 'a number',
    hint: `"columns" says how numbers are written, as in {type: ${type}, decimal: ",", thousands: "."}`,
    read(cell) {
      const number = typeof cell === 'string' ? parse(cell) : cell;
      return (type === 'integer' ? isWhole(number) : isNumber(number)) ? number : undefined;
    },
  };
}

const DATE =
  /^(\d{1,4})([-./])(\d\d?)\2(\d{1,4})(?:[T ](\d\d?)(:[0-5]\d)(:[0-5]\d(?:\.\d+)?)?(?:\s?([AaPp])[Mm])?(?: ?(Z|[-+][01]\d(?::?[0-5]\d)?))?)?$/;

/** Gives the date in ISO 8601, with its time and offset if it has them. */
function readDate(text: string, stated: Column['order']): string | undefined {
  const [, first = '', , second = '', third = '', clock, minutes, seconds = ':00', half, offset = ''] =
    DATE.exec(text.trim()) ?? [];
  const order = first.length === 4 ? 'ymd' : stated;
  if (!order) return undefined;
  const [year = '', month = '', day = ''] = [...'ymd'].map((part) =>
    [first, second, third][order.indexOf(part)]?.padStart(2, '0'),
  );
  const date = `${year}-${month}-${day}`;
  if (Number(clock) > (half ? 12 : 23)) return undefined;
  const hour = half ? String((Number(clock) % 12) + (half.toLowerCase() === 'p' ? 12 : 0)) : clock;
  if (year.length !== 4 || new Date(`${date}T00:00Z`).toJSON()?.slice(0, 10) !== date) return undefined;
  return hour ? `${date}T${hour.padStart(2, '0')}${minutes}${seconds}${offset}` : date;
}

export function cellType(column: Column): CellType {
  switch (column.type) {
    case 'string':
      return { wanted: 'text', read: (cell) => (typeof cell === 'string' ? cell : encode(cell)) };
    case 'boolean':
      return {
        wanted: 'true, false, yes, no, 1 or 0',
        read: (cell) => BOOLEANS.get(String(cell).trim().toLowerCase()),
      };
    case 'json':
      return { wanted: 'JSON', read: (cell) => (typeof cell === 'string' ? tryParseJson(cell) : cell) };
    case 'date':
      return {
        wanted: `a date in the order ${column.order ?? 'ymd'} with a year of four digits`,
        hint: '"columns" says how dates are written, as in {type: date, order: dmy}',
        read: (cell) => (typeof cell === 'string' ? readDate(cell, column.order) : undefined),
      };
    default:
      return numberType(column);
  }
}
