// Nearly every row of a table is a flat map with the keys of the row before. Encoding those as `createRows` does would take
// most of the time of a read.
import { bounded, checkLists, encode, type Value } from '@stepwell/expressions';
import type { ActionContext } from '../../action.ts';
import type { Found } from './source.ts';

const GROUP_LENGTH = 64 * 1024;
/** Anything but what JSON writes as it is. */
const ESCAPED = /[^ !#-[\]-\ud7ff\ue000-\uffff]/;

/** Gives what `encode` would for a map of scalars, and undefined for any other value or for one over `mostLength`. */
function flatEncoder(mostLength: number): (row: Value) => string | undefined {
  const [keys, starts] = [[] as string[], [] as string[]];
  return (row) => {
    if (!(row instanceof Map) || row.size === 0) return undefined;
    let json = '';
    let at = 0;
    for (const [key, cell] of row) {
      if ((typeof cell === 'object' && cell !== null) || json.length > mostLength) return undefined;
      if (keys[at] !== key) [keys[at], starts[at]] = [key, `${at === 0 ? '{' : ','}${JSON.stringify(key)}:`];
      json += starts[at++];
      json += typeof cell === 'string' && !ESCAPED.test(cell) ? `"${cell}"` : JSON.stringify(cell);
    }
    return `${json}}`;
  };
}

/** The rows as `storeLines` takes them: checked, masked and encoded. */
export async function* encodeRows(
  groups: AsyncIterable<Found[]>,
  { limits, secrets }: ActionContext,
): AsyncGenerator<string[]> {
  const encodeFlat = flatEncoder(limits.valueBytes);
  let [lines, length] = [[] as string[], 0];
  for await (const group of groups) {
    for (const row of secrets.results.hideEach(group.map(({ value }) => value))) {
      const line = encodeFlat(row) ?? encode(checkLists(bounded(row, limits), limits));
      lines.push(line);
      length += line.length + 1;
      if (length < GROUP_LENGTH) continue;
      yield lines;
      [lines, length] = [[], 0];
    }
  }
  yield lines;
}
