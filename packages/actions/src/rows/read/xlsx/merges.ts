import type { Value } from '@stepwell/expressions';
import type { Line } from '../line.ts';
import { columnOf } from './sheet.ts';
import type { Sheet, Workbook } from './workbook.ts';

/** Rows count from 1, and columns from 0. */
interface Merge {
  readonly top: number;
  readonly bottom: number;
  readonly left: number;
  readonly right: number;
}

export function parseMerge(range: string): Merge {
  const [from = '', to = from] = range.split(':');
  const rowOf = (reference: string): number => Number(/\d+/.exec(reference)?.[0]);
  return { top: rowOf(from), bottom: rowOf(to), left: columnOf(from), right: columnOf(to) };
}

/** Copies a merged cell's value to the others of its range. A sheet lists the ranges last, so it is read once more for them. */
export async function* fillMerges(
  groups: AsyncIterable<Line[]>,
  { parts }: Workbook,
  sheet: Sheet,
): AsyncGenerator<Line[]> {
  const coming: Merge[] = [];
  const open = (name: string, { ref = '' }): unknown => name === 'mergeCell' && coming.push(parseMerge(ref));
  for await (const _ of parts.stream(sheet.part, { open }));
  coming.sort((one, other) => other.top - one.top);
  let current: (Merge & { value: Value })[] = [];
  for await (const lines of groups) {
    for (const { at, cells } of lines) {
      current = current.filter(({ bottom }) => bottom >= at);
      while ((coming.at(-1)?.top ?? Number.POSITIVE_INFINITY) <= at) {
        const merge = coming.pop() as Merge;
        if (merge.top === at) current.push({ ...merge, value: cells[merge.left] ?? null });
      }
      for (const { left, right, value } of current)
        for (let column = left; column <= right; column += 1) cells[column] = value;
    }
    yield lines;
  }
}
