import type { RunView } from '@stepwell/app';
import type { RunFilter } from '@stepwell/store';
import type { RunClient } from './client.ts';

/** The most that the HTTP API gives at once. */
const PAGE = 1000;

/** The pages of a list, up to `most` rows in all. `read` is given the last row of the page before. */
export async function* pages<Row>(
  read: (last: Row | undefined, limit: number) => Promise<Row[]>,
  most = Number.POSITIVE_INFINITY,
): AsyncGenerator<Row[], void> {
  let last: Row | undefined;
  for (let left = most; left > 0; left -= PAGE) {
    const page = await read(last, Math.min(PAGE, left));
    yield page;
    if (page.length < PAGE) return;
    last = page.at(-1);
  }
}

export function runPages(
  client: RunClient,
  filter: Pick<RunFilter, 'workflow' | 'status'>,
  most?: number,
): AsyncIterable<RunView[]> {
  return pages<RunView>((last, limit) => client.runs({ ...filter, after: last?.id, limit }), most);
}

export async function collect<Row>(all: AsyncIterable<Row[]>): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const page of all) rows.push(...page);
  return rows;
}
