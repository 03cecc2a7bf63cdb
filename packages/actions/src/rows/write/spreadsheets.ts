// CSV for a person to open, whose columns are those that its values turn out to have.
import fs from 'node:fs';
import readline from 'node:readline';
import { decode, encode, type Value, type ValueMap, withoutTags } from '@stepwell/expressions';
import { openTemporary } from '../../temporary.ts';
import { toCsv } from './csv.ts';

const ITEM_COLUMNS = ['item', 'state', 'stage', 'error'];
/** Enough to be worth a write. */
const PART_LENGTH = 64 * 1024;

function columnsOf(element: Value): ValueMap {
  if (element instanceof Map) return element;
  return new Map(element === null ? [] : [['value', element]]);
}

/** Half of a character has no UTF-8, so text that holds one is given as JSON. */
const writable = (cell: Value = null): Value =>
  typeof cell === 'string' && !cell.isWellFormed() ? encode(cell) : cell;

async function* toParts<Line>(
  header: readonly string[],
  lines: AsyncIterable<Line>,
  cellsOf: (line: Line) => (Value | undefined)[],
): AsyncGenerator<string> {
  // Without a byte-order mark, Excel would not read it as UTF-8.
  let text = `\ufeff${toCsv([header.map(writable)], {}, true)}`;
  for await (const line of lines) {
    text += toCsv([cellsOf(line).map(writable)]);
    if (text.length < PART_LENGTH) continue;
    yield text;
    text = '';
  }
  yield text;
}

/** It reads the rows twice, first for their columns. */
export async function csvOfRows(read: () => AsyncIterable<Value>): Promise<AsyncIterable<string>> {
  const found = new Set<string>();
  for await (const row of read()) for (const column of columnsOf(row).keys()) found.add(column);
  const columns = [...found];
  return toParts(columns, read(), (row) => {
    const cells = columnsOf(row);
    return columns.map((name) => cells.get(name));
  });
}

interface Item {
  readonly name: string;
  readonly state: string;
  readonly stage: string;
  readonly error: { readonly message: string } | null;
  readonly elementJson: string | null;
}

/** Each item with its element's columns. Items change, and the last may bring a new column, so they wait in a temporary file. */
export async function* csvOfItems(items: AsyncIterable<Item>): AsyncGenerator<string> {
  const [fd, found] = [openTemporary(), new Set<string>()];
  const kept = fs.createReadStream('', { fd, start: 0 });
  try {
    for await (const { name, state, stage, error, elementJson } of items) {
      const element = columnsOf(decode(elementJson ?? 'null'));
      for (const column of element.keys()) found.add(column);
      // readline would end a line at these too.
      const line = encode([element, name, state, stage, withoutTags(error?.message ?? '')]);
      fs.appendFileSync(fd, `${line.replace(/[\u2028\u2029]/g, (char) => `\\u${char.charCodeAt(0).toString(16)}`)}\n`);
    }
    // The element's columns keep their names, so that the corrected file can go into the same workflow.
    const free = (name: string): string => (found.has(name) ? free(`_${name}`) : name);
    const columns = [...found];
    yield* toParts([...ITEM_COLUMNS.map(free), ...columns], readline.createInterface(kept), (line) => {
      const [element, ...own] = decode(line) as [ValueMap, ...Value[]];
      return [...own, ...columns.map((name) => element.get(name))];
    });
  } finally {
    kept.destroy();
  }
}
