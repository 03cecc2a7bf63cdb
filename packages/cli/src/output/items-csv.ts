import fs from 'node:fs';
import readline from 'node:readline';
import { openTemporary } from '@stepwell/actions';
import { toCsv } from '@stepwell/actions/csv';
import { decode, encode, formatCount, type Value, type ValueMap, withoutTags } from '@stepwell/expressions';
import type { Row } from '@stepwell/sdk/client';
import { print, printable, say } from './terminal.ts';

const OWN_COLUMNS = ['item', 'state', 'stage', 'error'];
/** Enough to be worth a write. */
const PART_LENGTH = 64 * 1024;

function columnsOf(element: Value): ValueMap {
  if (element instanceof Map) return element;
  return new Map(element === null ? [] : [['value', element]]);
}

/** Half of a character has no UTF-8, so text that holds one is given as JSON. */
const writable = (cell: Value = null): Value =>
  typeof cell === 'string' && !cell.isWellFormed() ? encode(cell) : cell;

/** Prints each item with its element's columns. The last item may bring a new one, so they wait in a temporary file. */
export async function printItemsCsv(items: AsyncIterable<Row<'runs.itemElements'>>): Promise<void> {
  const [fd, found] = [openTemporary(), new Set<string>()];
  let unkept = 0;
  for await (const { name, state, stage, error, elementJson } of items) {
    const element = columnsOf(decode(elementJson ?? 'null'));
    for (const column of element.keys()) found.add(column);
    if (elementJson === null) unkept += 1;
    // readline would end a line at these too.
    const line = encode([element, name, state, stage, withoutTags(error?.message ?? '')]);
    fs.appendFileSync(fd, `${line.replace(/[\u2028\u2029]/g, (char) => `\\u${char.charCodeAt(0).toString(16)}`)}\n`);
  }

  // The element's columns keep their names, so that the corrected file can go into the same workflow.
  const free = (name: string): string => (found.has(name) ? free(`_${name}`) : name);
  const columns = [...found];
  const send = (text: string): Promise<void> => print(process.stdout.isTTY ? printable(text) : text);
  // Without a byte-order mark, Excel would not read it as UTF-8.
  let text = `\ufeff${toCsv([[...OWN_COLUMNS.map(free), ...columns].map(writable)], {}, true)}`;
  for await (const line of readline.createInterface(fs.createReadStream('', { fd, start: 0 }))) {
    const [element, ...own] = decode(line) as [ValueMap, ...Value[]];
    text += toCsv([[...own, ...columns.map((name) => element.get(name))].map(writable)]);
    if (text.length < PART_LENGTH) continue;
    await send(text);
    text = '';
  }
  await send(text);
  if (unkept > 0)
    say(
      `The data of ${formatCount(unkept)} of these items is not kept: only an item that began and then failed or was cancelled has it, and none is shown if the workflow has masked inputs.`,
    );
}
