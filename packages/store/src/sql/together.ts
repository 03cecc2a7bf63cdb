import { setImmediate as endOfTurn } from 'node:timers/promises';
import type { Db } from '../tables/index.ts';

interface Round<Row> {
  readonly keys: Set<string>;
  readonly rows: Promise<Map<string, Row>>;
}

/**
 * Makes one statement of the look-ups that are asked for in one turn of the event loop. It is sent after all of them were
 * asked for, so nobody gets an older answer than a statement of their own would give. Callers may get the same row.
 */
export function lookingUpTogether<Row>(
  read: (db: Db, keys: string[]) => Promise<Row[]>,
  keyOf: (row: Row) => string,
): (db: Db, keys: readonly string[]) => Promise<(Row | undefined)[]> {
  const open = new WeakMap<Db, Round<Row>>();
  const begin = (db: Db): Round<Row> => {
    const keys = new Set<string>();
    const rows = endOfTurn().then(async () => {
      open.delete(db);
      return new Map((await read(db, [...keys])).map((row) => [keyOf(row), row]));
    });
    open.set(db, { keys, rows });
    return { keys, rows };
  };
  return async (db, keys) => {
    const round = open.get(db) ?? begin(db);
    // Postgres refuses a NUL, which would fail the others' look-ups too. No stored key has one.
    for (const key of keys) if (!key.includes('\0') && key.isWellFormed()) round.keys.add(key);
    const rows = await round.rows;
    return keys.map((key) => rows.get(key));
  };
}
