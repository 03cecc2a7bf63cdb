import type { Program } from '@stepwell/language';
import { describeFailure, forksOf, markOfParked, type ReplayRequest } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { Order } from './order.ts';

export interface Choice extends Pick<ReplayRequest, 'items' | 'stillDead'> {
  /** What else the forks of the chosen branches hold. */
  readonly left: readonly store.LeftInFork[];
}

/** Reads the branches that an order reopens, and no others. `ownForks` are those that the run's own branch stopped inside. */
export async function choose(
  db: store.Db,
  run: string,
  program: Program,
  order: Order,
  ownForks: number[],
): Promise<Choice> {
  const rows = order.isWhole ? await store.listParked(db, run) : [];
  const chosen = new Map((await withoutGivenUp(db, run, program, rows)).map((row) => [row.id, row]));
  if (order.ids?.length) for (const row of await around(db, run, program, order.ids)) chosen.set(row.id, row);

  const inOrder = [...chosen.values()].sort((a, b) => a.id - b.id);
  const inside = inOrder.flatMap(({ parked }) => forksOf(markOfParked(parked)));
  const forks = new Set([...ownForks, ...inside, ...inOrder.map(({ fork }) => fork)]);
  const left = await store.countLeft(db, run, [...forks], [...chosen.keys()]);
  const stillDead = left.map(({ fork, dead: count, given_up: givenUp, first_key, first_error }) => {
    const first = first_error === null ? '' : describeFailure(first_key ?? '', JSON.parse(first_error));
    return [fork, { count, givenUp, first }] as const;
  });
  return {
    items: inOrder.map(({ fork, path, state, parked }) => ({
      fork,
      path,
      isDead: state === 'dead',
      parkedJson: parked,
    })),
    stillDead: new Map(stillDead.filter(([, { count, givenUp }]) => count + givenUp > 0)),
    left,
  };
}

/** The parked branches inside these. */
async function inside(db: store.Db, run: string, { steps }: Program, ids: readonly number[]): Promise<number[]> {
  const nested = steps.filter(({ kind, parent }) => kind === 'fork' && parent !== null).map(({ path }) => path);
  return nested.length > 0 && ids.length > 0 ? store.listInside(db, run, ids, nested) : [];
}

/** What is inside an item that was given up is given up with it. */
async function withoutGivenUp(db: store.Db, run: string, program: Program, rows: store.ParkedRow[]) {
  if (rows.every(({ parent }) => parent === null)) return rows;
  const dropped = new Set(await inside(db, run, program, await store.listGivenUp(db, run)));
  return rows.filter(({ id }) => !dropped.has(id));
}

/**
 * The named branches, those that stopped because of them, and those that were cancelled beside any of these. What failed
 * inside a named or a cancelled one comes along.
 */
async function around(db: store.Db, run: string, program: Program, ids: readonly number[]): Promise<store.ParkedRow[]> {
  const found = new Map<number, store.ParkedRow>();
  let level = await store.readParked(db, run, ids);
  while (level.length > 0) {
    for (const row of level) found.set(row.id, row);
    const forks = new Set(level.map(({ fork }) => fork));
    const parents = await store.readParked(db, run, [...new Set(level.flatMap(({ parent }) => parent ?? []))]);
    level = parents.filter(
      ({ id, parked }) => !found.has(id) && forksOf(markOfParked(parked)).some((fork) => forks.has(fork)),
    );
  }
  const forks = new Set(Array.from(found.values(), ({ fork }) => fork));
  const beside = (await store.listCancelledIn(db, run, [...forks])).filter(({ id }) => !found.has(id));
  const inner = await store.readParked(
    db,
    run,
    await inside(db, run, program, [...ids, ...beside.map(({ id }) => id)]),
  );
  return [...found.values(), ...beside, ...inner.filter(({ is_given_up }) => !is_given_up)];
}
