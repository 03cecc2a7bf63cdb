// Takes bulk actions further, a round at a time. Any number of processes can do so at once.
import { messageOf } from '@stepwell/actions';
import type { Engine } from '@stepwell/engine';
import * as store from '@stepwell/store';
import { toProblem } from '../errors.ts';
import { startTick } from './backfill.ts';
import { type Round, RoundOver } from './round.ts';
import { cancelFamily, replayFamily } from './runs.ts';
import { upgradeFamily } from './upgrade.ts';

/** A round is for this much of the rate. */
const ROUND_MS = 500;
/** A round whose process has died is taken again after this. Taking one twice does no harm. */
const LEASE_MS = 5000;
const IDLE_MS = 100;

interface Kind {
  act(round: Round<never, never>, entries: readonly store.BulkEntry[]): Promise<void>;
  /** When a family counts against the concurrency. */
  readonly atWork?: 'busy' | 'unfinished';
  /** How many groups it acts on side by side. */
  readonly lanes: number;
}

const KINDS: Record<store.BulkRow['action'], Kind> = {
  replay: { act: replayFamily, atWork: 'busy', lanes: 3 },
  cancel: { act: cancelFamily, lanes: 3 },
  upgrade: { act: upgradeFamily, lanes: 3 },
  backfill: { act: startTick, atWork: 'unfinished', lanes: 1 },
};

/** One family's refusal, or fault, stops no other. False where the round is over. */
async function actOn(kind: Kind, round: Round, entries: readonly store.BulkEntry[]): Promise<boolean> {
  const { db, log } = round.engine;
  try {
    await kind.act(round as Round<never, never>, entries);
  } catch (error) {
    if (error instanceof RoundOver) return false;
    if (error instanceof store.DatabaseUnavailable) throw error;
    if (!toProblem(error))
      log('error', `${round.asker.id} failed on a run: ${error instanceof Error ? error.stack : error}`);
    await store.settleEntries(db, entries, { outcome: 'refused', message: messageOf(error) });
  }
  return true;
}

async function doRound(engine: Engine, bulk: store.BulkRow, signal: AbortSignal): Promise<void> {
  const [{ db }, { id }, kind, beganAt] = [engine, bulk, KINDS[bulk.action], performance.now()];
  const round: Round = {
    engine,
    asker: { actor: bulk.actor, id },
    request: JSON.parse(bulk.request),
    definition: JSON.parse(bulk.definition ?? 'null') ?? undefined,
  };
  const { rate, concurrency = Number.POSITIVE_INFINITY } = round.request;
  const room = concurrency - (kind.atWork ? await store.countUnderWay(db, id, kind.atWork) : 0);
  const count = Math.min(room, Math.ceil((rate * ROUND_MS) / 1000));
  const groups = count > 0 ? await store.listNextGroups(db, id, count) : [];
  let [taken, acted, goesOn] = [0, 0, true];
  const lane = async (): Promise<void> => {
    while (goesOn && taken < groups.length && !signal.aborted) {
      const isDone = await actOn(kind, round, groups[taken++] ?? []);
      acted += Number(isDone);
      goesOn &&= isDone && performance.now() - beganAt < LEASE_MS / 2;
    }
  };
  await Promise.all(Array.from({ length: kind.lanes }, lane));
  await store.endBulkRound(db, id, acted > 0 ? (acted / rate) * 1000 - (performance.now() - beganAt) : IDLE_MS);
}

/** Does the rounds that are due, or the one of that bulk action. */
export async function advanceBulks(engine: Engine, signal: AbortSignal, only?: string): Promise<void> {
  do {
    const bulk = await store.takeBulkRound(engine.db, LEASE_MS, only);
    if (!bulk) return;
    await doRound(engine, bulk, signal);
  } while (only === undefined && !signal.aborted);
}
