// Lays rows out in columns, for the formats that have a header.
import { decode, formatCount, getKey, type Value, type ValueMap, withSuggestion } from '@stepwell/expressions';
import { invalidArguments } from '../../errors.ts';
import { MOST_COLUMNS } from '../formats.ts';

export interface Grid {
  readonly columns: readonly string[];
  /** How many rows there are, without those that are null. */
  readonly rowCount: number;
  /** In groups. `at` counts from 1 among all the rows. */
  rows(): AsyncIterable<{ at: number; cells: Value[] }[]>;
}

/** The column of a row that is not a map. */
const ONLY_COLUMN = 'value';

async function* asMaps(groups: AsyncIterable<string[]>): AsyncGenerator<{ at: number; row: ValueMap }[]> {
  let at = 0;
  for await (const lines of groups) {
    const maps = [];
    for (const line of lines) {
      const row = decode(line);
      at += 1;
      if (Array.isArray(row))
        throw invalidArguments(`row ${at} is a list, and a table needs a map from each column's name to its cell`);
      if (row !== null) maps.push({ at, row: row instanceof Map ? row : new Map([[ONLY_COLUMN, row]]) });
    }
    yield maps;
  }
}

/** Reads the rows once to learn their columns, since the last row may be the first to have one. */
export async function layOut(lines: () => AsyncIterable<string[]>, chosen?: readonly string[]): Promise<Grid> {
  const [found, wanted] = [new Set<string>(), chosen && new Set(chosen)];
  let rowCount = 0;
  for await (const maps of asMaps(lines())) {
    for (const { row } of maps)
      for (const name of row.keys()) if (found.size <= MOST_COLUMNS || wanted?.has(name)) found.add(name);
    rowCount += maps.length;
    if (!wanted && found.size > MOST_COLUMNS)
      throw invalidArguments(
        `the rows have over ${formatCount(MOST_COLUMNS)} columns; choose some with "columns", or write jsonl`,
      );
  }
  const columns = [...(wanted ?? found)];
  // A column may be empty in every row, unless it looks like a slip for one that would then be lost.
  const others = [...found].filter((name) => !wanted?.has(name));
  for (const name of wanted ? columns.filter((one) => !found.has(one)) : []) {
    const fault = `"columns" names "${name}", which no row has`;
    const hinted = withSuggestion(fault, name, others);
    if (hinted !== fault) throw invalidArguments(hinted);
  }
  if (rowCount > 0 && columns.length === 0) throw invalidArguments('the rows have no columns');
  async function* rows(): AsyncGenerator<{ at: number; cells: Value[] }[]> {
    for await (const maps of asMaps(lines()))
      yield maps.map(({ at, row }) => ({ at, cells: columns.map((name) => getKey(row, name) ?? null) }));
  }
  return { columns, rowCount, rows };
}
