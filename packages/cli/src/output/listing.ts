import { stringifyExact } from '@stepwell/sdk/json';
import { UsageError } from '../errors.ts';
import { print, say } from './terminal.ts';

const TABLE_ROWS = 50;
/** Enough to be worth a write. */
const PART_LENGTH = 64 * 1024;

export interface ListOptions {
  readonly limit?: string;
  readonly json?: boolean;
}

/** How many rows to list. */
export function readLimit({ limit, json }: ListOptions): number {
  if (limit === undefined) return json ? Number.POSITIVE_INFINITY : TABLE_ROWS;
  if (!/^[1-9]\d*$/.test(limit)) throw new UsageError('--limit must be a whole number from 1.');
  return Number(limit);
}

/** Prints the elements as they come, so that a list of any length takes little memory. */
export async function printArray<Row>(
  rows: AsyncIterable<Row> | Row[],
  toJson: (row: Row) => string | Promise<string> = (row) => stringifyExact(row),
): Promise<void> {
  let [text, separator] = ['[', ''];
  for await (const row of rows) {
    text += separator + (await toJson(row));
    separator = ',';
    if (text.length < PART_LENGTH) continue;
    await print(text);
    text = '';
  }
  await print(`${text}]\n`);
}

/** After a table: says where it is empty, or may be only the start. */
export function tellExtent(rows: readonly unknown[], things: string, { limit }: ListOptions): void {
  if (rows.length === 0) say(`There are no ${things} to list.`);
  if (limit === undefined && rows.length === TABLE_ROWS) say(`${TABLE_ROWS} ${things} are listed; --limit lists more.`);
}
