import { State } from '@stepwell/machine';
import { type ChangesRow, type Db, type OpenRun, readChanges } from '@stepwell/store';
import { noteChanges } from './large-results.ts';
import type { StateCache } from './state-cache.ts';

/** Reading this much, or computing with four times as much, may outlast a heartbeat. */
const LARGE_BYTES = 8 * 1024 * 1024;

/** The state of each run at its current version: from the cache, caught up with whatever was stored since. */
export async function loadStates(
  db: Db,
  cache: StateCache,
  runs: readonly OpenRun[],
  beforeLongWork: () => Promise<void>,
): Promise<Map<string, State>> {
  const states = new Map<string, State>();
  const behind: { run: string; version: number }[] = [];
  for (const { key, version } of runs) {
    const cached = cache.take(key);
    // A cache that is ahead of the database has seen commits that a restored or failed-over Postgres has not.
    const usable = cached && cached.version <= version ? cached : { state: new State(), version: 0 };
    states.set(key, usable.state);
    if (usable.version < version) behind.push({ run: key, version: usable.version });
  }

  const missed = new Map<string, ChangesRow[]>();
  const rows = behind.length > 0 ? await readChanges(db, behind) : [];
  const heldBytes = [...states.values()].reduce((sum, { bytes }) => sum + bytes, 0);
  if (rows.reduce((sum, { changes }) => sum + changes.length, heldBytes / 4) > LARGE_BYTES) await beforeLongWork();
  for (const row of rows) {
    if (row.is_snapshot) states.set(row.run, new State());
    const list = (!row.is_snapshot && missed.get(row.run)) || [];
    list.push(row);
    missed.set(row.run, list);
  }
  for (const [run, stored] of missed) catchUp(states.get(run) as State, stored);
  return states;
}

export function catchUp(state: State, stored: readonly ChangesRow[]): State {
  for (const row of stored) noteChanges(state, row);
  return state.apply(stored.map(({ changes }) => changes));
}
