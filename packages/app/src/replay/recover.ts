import { MAX_BATCH, type Parsed, type RecoveryReport } from '@stepwell/contract';
import { causeOf, type Engine } from '@stepwell/engine';
import { InputError } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { Asker } from '../access/callers.ts';
import { decide } from '../decisions/decide.ts';
import { findFanOut, findItem, type ItemName, nameOf } from '../ledger/item-names.ts';
import { replayRuns } from './replay.ts';
import type { ItemChoice, ReplayRequest } from './request.ts';

export interface Recovery {
  readonly action: Parsed<'runs.recoverItems'>['action'];
  readonly filter: ItemChoice & Pick<store.ItemFilter, 'state'>;
  /** For `retry`. */
  readonly mode?: ReplayRequest['mode'];
  readonly scope?: ReplayRequest['scope'];
  readonly reason?: string;
}

const isLive = ({ state }: store.ItemSummary): boolean =>
  state === 'pending' || state === 'running' || state === 'retry_ready';

function objection({ action }: Recovery, item: store.ItemSummary): string | null {
  if (isLive(item)) return action === 'retry' ? `it is ${item.state}, and has not failed` : null;
  if (action === 'dead-letter' && item.is_given_up) return 'it has been given up already';
  if (item.is_parked) return null;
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
  const { action, filter, mode, scope, reason = '' } = recovery;
  if (action === 'dead-letter' && reason.trim() === '') throw new InputError('giving items up as dead needs a reason');
  const { items: names, fanOut, ...rest } = filter;
  const narrowing = {
    ...rest,
    fanOut: findFanOut((await engine.definitions.get(engine.db, run.definition)).program, fanOut),
  };
  let missing: ItemName[] = [];
  const look = async (db: store.Db): Promise<store.ItemSummary[]> => {
    const isGivenUp = action === 'cancel' ? undefined : false;
    if (!names) return store.listItems(db, run.key, { ...narrowing, isGivenUp }, -1, MAX_BATCH + 1);
    const found = new Map<number, store.ItemSummary>();
    missing = [];
    for (const name of names) {
      const item =
        (await findItem(db, run.key, name, narrowing, 'unfinished')) ??
        (await findItem(db, run.key, name, narrowing, 'all'));
      if (item) found.set(item.id, item);
      else missing.push(name);
    }
    return [...found.values()];
  };
  const eligibleOf = (items: store.ItemSummary[]): store.ItemSummary[] =>
    items.slice(0, MAX_BATCH).filter((item) => !objection(recovery, item));
  let matched = await look(engine.db);
  let refusal: string | null = null;

  if (action !== 'retry') {
    await decide(engine, run, asker, `${action} items`, { filter, reason }, async ({ db, active }) => {
      matched = await look(db);
      await store.describeDecision(db, { count: eligibleOf(matched).length, reason: reason || undefined });
      const state = action === 'cancel' ? 'cancelled' : 'dead';
      const failure = { code: 'dead_letter', message: reason };
      const outcome =
        state === 'dead'
          ? { error: JSON.stringify({ ...failure, step: null }), cause: causeOf(failure) }
          : { sets_parked: true, parked: null };
      const ended = eligibleOf(matched).filter((item) => !isLive(item));
      await store.updateItems(
        db,
        ended.map(({ id }) => ({ run: run.key, id, state, is_given_up: true, ...outcome })),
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
    await replayRuns(engine, [run], asker, {
      filter: { items: eligibleOf(matched).map(({ id }) => id) },
      mode,
      scope,
    }).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      refusal = error.message;
    });
  }

  const found = matched
    .slice(0, MAX_BATCH)
    .map((item) => ({ id: item.id, key: item.key, name: nameOf(item), error: objection(recovery, item) ?? refusal }));
  const absent = missing.map(String).map((name) => ({ id: null, key: name, name, error: 'there is no such item' }));
  const succeeded = found.filter(({ error }) => error === null).length;
  return { matched: found.length, succeeded, hasMore: matched.length > MAX_BATCH, items: [...found, ...absent] };
}
