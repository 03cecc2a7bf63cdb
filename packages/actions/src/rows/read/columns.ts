import { toShownText, withSuggestion } from '@stepwell/expressions';
import { cellType } from './cell-types.ts';
import { badTable, type Found, quoted, type Source } from './source.ts';

/** A misspelt name in `columns` would leave its column without a type. */
export function checkNamed(source: Source, names: readonly string[]): void {
  const missing = [...(source.args.columns?.keys() ?? [])].find((name) => !names.includes(name));
  if (missing === undefined) return;
  const fault = `"columns" names ${quoted(missing)}, which is not among its columns (${quoted(names.join(', '))})`;
  throw badTable(source, withSuggestion(fault, missing, names));
}

/** Gives the cells the types that `columns` states. An empty cell is null in any type but text. */
export async function* withTypes(
  source: Source,
  groups: AsyncIterable<Found[]>,
  unit: string,
): AsyncGenerator<Found[]> {
  const types = Array.from(source.args.columns ?? [], ([name, column]) => ({ name, ...column, ...cellType(column) }));
  const seen = new Set<string>();
  for await (const group of groups) {
    for (const { at, value: row } of group) {
      if (!(row instanceof Map)) continue;
      if (seen.size === 0) for (const name of row.keys()) seen.add(name);
      for (const { name, type, read, wanted, hint } of types) {
        const cell = row.get(name);
        if (cell !== undefined) seen.add(name);
        if (cell === undefined || cell === null) continue;
        const typed = type !== 'string' && typeof cell === 'string' && cell.trim() === '' ? null : read(cell);
        if (typed === undefined) {
          const fault = `${unit} ${at} has ${quoted(toShownText(cell, source.context.limits))} in the column ${quoted(name)}, which is not ${wanted}`;
          throw badTable(source, hint ? `${fault}; ${hint}` : fault);
        }
        row.set(name, typed);
      }
    }
    yield group;
  }
  if (seen.size > 0) checkNamed(source, [...seen]);
}
