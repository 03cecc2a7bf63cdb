import { csvOfItems } from '@stepwell/actions/spreadsheets';
import { formatCount } from '@stepwell/expressions';
import type { Row } from '@stepwell/sdk/client';
import { print, printable, say } from './terminal.ts';

export async function printItemsCsv(items: AsyncIterable<Row<'runs.itemElements'>>): Promise<void> {
  let unkept = 0;
  async function* counted(): typeof items {
    for await (const item of items) {
      if (item.elementJson === null) unkept += 1;
      yield item;
    }
  }
  for await (const text of csvOfItems(counted())) await print(process.stdout.isTTY ? printable(text) : text);
  if (unkept > 0)
    say(
      `The data of ${formatCount(unkept)} of these items is not kept: only an item that began and then failed or was cancelled has it, and none is shown if the workflow has masked inputs.`,
    );
}
