import { causeOf, type Engine } from '@stepwell/engine';
import { InputError } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { Asker } from './actors.ts';
import { decide } from './decide.ts';
import { replayRun } from './replay.ts';

export const RECOVERY_ACTIONS = ['retry', 'cancel', 'dead-letter'] as const;
export const MAX_RECOVERED = 1000;

export interface Recovery {
  readonly action: (typeof RECOVERY_ACTIONS)[number];
  readonly filter: store.ItemFilter;
  readonly reason?: string;
}

export interface RecoveryReport {
  readonly matched: number;
  readonly succeeded: number;
  /** More items match than one request takes. */
  readonly hasMore: boolean;
  /** `error` is null for an item that the action was done to. */
  readonly items: readonly { readonly id: number | null; readonly key: string; readonly error: string | null }[];
}

const isLive = ({ state }: store.ItemSummary): boolean =>
  state === 'pending' || state === 'running' || state === 'retry_ready';

function objection({ action }: Recovery, item: store.ItemSummary): string | null {
  if (isLive(item)) return action === 'retry' ? `it is ${item.state}, and has not failed` : null;
  if (item.is_parked && !(action === 'dead-letter' && item.state === 'dead')) return null;
  return item.state === 'cancelled' && action === 'retry'
    ? 'it never began or was cancelled for good, so it has no position to go on from'
    : `it is already ${item.state}`;
}

/** Retries, cancels or gives up items, each of which succeeds or fails alone. */
export async function recoverItems(
  engine: Engine,
  run: store.RunSummary,
  asker: Asker,
  recovery: Recovery,
): Promise<RecoveryReport> {
  const { action, filter, reason = '' } = recovery;
  if (action === 'dead-letter' && reason.trim() === '') throw new InputError('giving items up as dead needs a reason');
  const look = (db: store.Db): Promise<store.ItemSummary[]> =>
    store.listItems(db, run.key, filter, -1, MAX_RECOVERED + 1);
  const eligibleOf = (items: store.ItemSummary[]): store.ItemSummary[] =>
    items.slice(0, MAX_RECOVERED).filter((item) => !objection(recovery, item));
  let matched = await look(engine.db);
  let refusal: string | null = null;

  if (action !== 'retry') {
    await decide(engine, run, asker, `${action} items`, { filter, reason }, async ({ db, active }) => {
      matched = await look(db);
      const state = action === 'cancel' ? 'cancelled' : 'dead';
      const failure = { code: 'dead_letter', message: reason };
      const outcome =
        state === 'dead'
          ? { error: JSON.stringify({ ...failure, step: null }), cause: causeOf(failure) }
          : { sets_parked: true, parked: null };
      const ended = eligibleOf(matched).filter((item) => !isLive(item));
      await store.updateItems(
        db,
        ended.map(({ id }) => ({ run: run.key, id, state, ...outcome })),
      );
      active?.feed({
        kind: 'judge',
        items: eligibleOf(matched)
          .filter(isLive)
          .map(({ id }) => id),
        verdict: { state, reason },
      });
    });
  } else if (eligibleOf(matched).length > 0) {
    await replayRun(engine, run, asker, { filter: { ids: eligibleOf(matched).map(({ id }) => id) } }).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      refusal = error.message;
    });
  }

  const found = matched
    .slice(0, MAX_RECOVERED)
    .map((item) => ({ id: item.id, key: item.key, error: objection(recovery, item) ?? refusal }));
  const keys = new Set(matched.map(({ key }) => key));
  const missing = (filter.keys ?? [])
    .filter((key) => !keys.has(key))
    .map((key) => ({ id: null, key, error: 'there is no such item' }));
  const succeeded = found.filter(({ error }) => error === null).length;
  return { matched: found.length, succeeded, hasMore: matched.length > MAX_RECOVERED, items: [...found, ...missing] };
}
