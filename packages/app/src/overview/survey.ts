import { RUN_STATUSES, type RunView } from '@stepwell/contract';
import type { Engine } from '@stepwell/engine';
import * as store from '@stepwell/store';

/** The embedded database has one connection, so steps get a turn on it after each slice of this many runs. */
const SLICE_RUNS = 5000;

/** The runs that an overview is about. */
export interface Survey {
  readonly engine: Engine;
  /** As the list of runs chooses them. */
  readonly filter: Pick<store.RunFilter, 'workflow' | 'within'>;
  /** The same runs, as the indexes are asked for them. */
  readonly subject: store.Subject;
}

/** The parts of a range that get a statement each. */
export async function slicesOf({ engine }: Survey, range: store.Range, isUnfinished = false): Promise<store.Range[]> {
  return engine.database.isEmbedded ? store.sliceRuns(engine.db, range, SLICE_RUNS, isUnfinished) : [range];
}

/** Reads one after another, so that an overview holds one connection at a time. */
export async function gather<Part, Row>(parts: readonly Part[], read: (part: Part) => Promise<Row[]>): Promise<Row[]> {
  const found: Row[][] = [];
  for (const part of parts) found.push(await read(part));
  return found.flat();
}

export const sumOf = (rows: readonly { count: number }[]): number => rows.reduce((sum, { count }) => sum + count, 0);

type ByStatus = Record<RunView['status'], number>;

export function byStatus(tallies: readonly Pick<store.Tally, 'status' | 'count'>[]): ByStatus {
  const counts = Object.fromEntries(RUN_STATUSES.map((status) => [status, 0])) as ByStatus;
  for (const { status, count } of tallies) counts[status] += count;
  return counts;
}

export function groupBy<Row, Key>(rows: readonly Row[], keyOf: (row: Row) => Key): Map<Key, Row[]> {
  const groups = new Map<Key, Row[]>();
  for (const row of rows) {
    const group = groups.get(keyOf(row)) ?? [];
    groups.set(keyOf(row), group);
    group.push(row);
  }
  return groups;
}

/** The tallies of each range that has any, oldest first. */
export const byRange = (tallies: readonly store.Tally[]): (store.Range & { tallies: store.Tally[]; count: number })[] =>
  [...groupBy(tallies, ({ since }) => since.getTime())]
    .sort(([a], [b]) => a - b)
    .map(([, group]) => {
      const { since, before } = group[0] as store.Tally;
      return { since, before, tallies: group, count: sumOf(group) };
    });
