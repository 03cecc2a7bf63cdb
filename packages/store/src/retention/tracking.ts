import { type RawBuilder, sql } from 'kysely';
import type { Db } from '../tables/index.ts';
import { countRows, deleteSome, ofWorkflow, type PruneScope } from './scope.ts';

const AT_ONCE = 500;
const FINAL_STATES = ['completed', 'failed', 'dead', 'skipped', 'cancelled', 'canceled'];

/** A tracked item is in use while it has a live lease or is in a queue, even as a dead letter. */
const IS_IN_USE = sql`(
  coalesce(tracked_items.lease_expires_at > now(), false)
  or (select true from stepwell.queue_items as entry where (entry.queue, entry.id) = (tracked_items.queue, tracked_items.id)) is not null
)`;

const isOldRun = (scope: PruneScope): RawBuilder<boolean> => sql`
  tracked_runs.status <> 'running' and tracked_runs.finished_at < ${scope.before} and ${ofWorkflow(scope, 'tracked_runs')}
  and (select true from stepwell.tracked_items where run = tracked_runs.id and ${IS_IN_USE} limit 1) is null`;

const isOldLoneItem = (scope: PruneScope): RawBuilder<boolean> => sql`
  run is null and state = any(${FINAL_STATES}::text[]) and updated_at < ${scope.before}
  and ${ofWorkflow(scope, 'tracked_items')} and not ${IS_IN_USE}`;

export async function countOldTracked(
  db: Db,
  scope: PruneScope,
): Promise<{ trackedRuns: number; trackedItems: number }> {
  const runs = sql`stepwell.tracked_runs where ${isOldRun(scope)}`;
  const ofRuns = await countRows(db, sql`stepwell.tracked_items where run in (select id from ${runs})`);
  const lone = await countRows(db, sql`stepwell.tracked_items where ${isOldLoneItem(scope)}`);
  return { trackedRuns: await countRows(db, runs), trackedItems: ofRuns + lone };
}

/** Deletes ended runs with all their items, and final items that have no run. Events and artifacts go with their item. */
export async function* pruneTracked(db: Db, scope: PruneScope): AsyncGenerator<Record<string, number>> {
  async function* deleteItems(where: RawBuilder<unknown>): AsyncGenerator<{ trackedItems: number }> {
    for (let count = AT_ONCE; count === AT_ONCE; ) {
      count = await deleteSome(db, 'tracked_items', where, AT_ONCE);
      yield { trackedItems: count };
    }
  }

  for (let after = 0; ; ) {
    const old = db.selectFrom('stepwell.tracked_runs').select(['id', 'arrival']).where(isOldRun(scope));
    const rows = await old.where('arrival', '>', after).orderBy('arrival').limit(AT_ONCE).execute();
    const last = rows.at(-1);
    if (!last) break;
    after = last.arrival;
    const ids = sql`${rows.map(({ id }) => id)}::text[]`;
    yield* deleteItems(sql`run = any(${ids}) and not ${IS_IN_USE}`);
    const isEmpty = sql`id = any(${ids}) and not exists (select from stepwell.tracked_items where run = tracked_runs.id)`;
    yield { trackedRuns: await deleteSome(db, 'tracked_runs', isEmpty, AT_ONCE) };
  }
  yield* deleteItems(isOldLoneItem(scope));
  while ((await deleteSome(db, 'tracked_totals', sql`count = 0`, AT_ONCE)) === AT_ONCE);
}
