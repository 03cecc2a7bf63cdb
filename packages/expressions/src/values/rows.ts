// Rows are a sequence of values that is stored apart, one line of JSON each. Like a file's, their handle is an ordinary map.
import { NotText } from '../errors.ts';
import { FILE_ID, handlesIn } from './file.ts';
import type { Value, ValueMap } from './value.ts';

const ROWS_KEY = '$rows';

export interface RowsHandle {
  readonly length: number;
  /** Of the stored lines. */
  readonly size: number;
  readonly sha256: string;
  readonly id: string;
}

export function rowsValue({ length, size, sha256, id }: RowsHandle): ValueMap {
  return new Map<string, Value>(Object.entries({ length, size, sha256, [ROWS_KEY]: id }));
}

const isCount = (value: Value | undefined): value is number => Number.isSafeInteger(value) && Number(value) >= 0;

/** Undefined for any other value. */
export function rowsOf(value: unknown): RowsHandle | undefined {
  const id: unknown = value instanceof Map ? value.get(ROWS_KEY) : undefined;
  if (typeof id !== 'string' || !FILE_ID.test(id)) return undefined;
  const [length, size, sha256] = ['length', 'size', 'sha256'].map((key) => (value as ValueMap).get(key));
  return isCount(length) && isCount(size) && typeof sha256 === 'string' ? { length, size, sha256, id } : undefined;
}

/** The rows anywhere in a value, in their order. */
export const rowsIn = (value: Value): RowsHandle[] => handlesIn(value, rowsOf);

/** Gives `text`, which the value has been written as, unless a handle would pass for its rows there. */
export function checkNoRows(value: Value, text: string): string {
  if (!text.includes(ROWS_KEY) || rowsIn(value).length === 0) return text;
  throw new NotText('rows are stored apart, and cannot go into text or JSON; rows.write makes a file of them');
}
