import type { Db, TrackedArtifactRow, TrackedEventRow } from '../tables/index.ts';

const EVENTS = 'stepwell.tracked_events';
const ARTIFACTS = 'stepwell.tracked_artifacts';

export interface TrackedPage {
  readonly limit: number;
  readonly offset?: number;
  /** The arrival of the last row of the page before. */
  readonly after?: number;
}

// Whoever adds holds the item's lock.

export async function addTrackedEvents(db: Db, events: readonly TrackedEventRow[]): Promise<void> {
  await db.insertInto(EVENTS).values(events).execute();
}

export function findTrackedEvent(db: Db, item: string, key: string): Promise<TrackedEventRow | undefined> {
  const events = db.selectFrom(EVENTS).selectAll().where('item', '=', item);
  return events.where('idempotency_key', '=', key).executeTakeFirst();
}

export function listTrackedEvents(
  db: Db,
  item: string,
  { limit, offset = 0, after = 0 }: TrackedPage,
): Promise<(TrackedEventRow & { arrival: number })[]> {
  const events = db.selectFrom(EVENTS).selectAll().where('item', '=', item).where('arrival', '>', after);
  return events.orderBy('arrival').limit(limit).offset(offset).execute();
}

/** Gives the first one with its kind and ref. */
export function addTrackedArtifact(db: Db, artifact: TrackedArtifactRow): Promise<TrackedArtifactRow> {
  return db
    .insertInto(ARTIFACTS)
    .values(artifact)
    .onConflict((conflict) => conflict.columns(['item', 'kind', 'ref']).doUpdateSet({ kind: artifact.kind }))
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** All of them, without a page. */
export function listTrackedArtifacts(
  db: Db,
  item: string,
  page?: TrackedPage,
): Promise<(TrackedArtifactRow & { arrival: number })[]> {
  const artifacts = db.selectFrom(ARTIFACTS).selectAll().where('item', '=', item).orderBy('arrival');
  return (page ? artifacts.where('arrival', '>', page.after ?? 0).limit(page.limit) : artifacts).execute();
}
