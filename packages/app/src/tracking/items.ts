import * as store from '@stepwell/store';
import type { Installation } from '../context.ts';
import { newId, textToJson, toJson } from './basics.ts';
import { addEvent, atStage, changed, eventRow, type NewEvent, type Row, withDerived, withItem } from './change.ts';
import { claim, type Lease, type Move } from './moves.ts';
import { type Check, rulesOf } from './rules.ts';
import { type Artifact, type Event, type Item, toArtifact, toEvent, toItem } from './views.ts';

export interface NewItem {
  readonly workflowName: string;
  readonly itemKey: string;
  readonly stage: string;
  readonly state: string;
  readonly itemType?: string;
  readonly runId?: string;
  readonly priority?: number;
  readonly maxAttempts?: number;
  readonly nextRetryAt?: Date;
  readonly metadata?: unknown;
}

/** Leaves the item locked. */
export async function writeItem(db: store.Db, check: Check, given: NewItem, now: Date, queue?: string): Promise<Row> {
  const ref = { workflow: given.workflowName, key: given.itemKey };
  const fields = {
    stage: given.stage,
    state: given.state,
    type: given.itemType ?? null,
    run: given.runId ?? null,
    priority: given.priority ?? 0,
    max_attempts: given.maxAttempts ?? null,
    next_retry_at: given.nextRetryAt ?? null,
    metadata: toJson(given.metadata),
    ...(queue && { queue }),
  };
  const before = await store.lockTrackedItem(db, ref);
  if (before) {
    const item = changed(check, before, { ...atStage(before, given.stage), ...fields }, now);
    await store.saveTrackedItems(db, [item]);
    return item;
  }
  const item = withDerived({
    ...{ id: newId(), ...ref, module: ref.workflow, trail: '', attempts: 0, created_at: now, updated_at: now },
    ...{ lease_owner: null, lease_expires_at: null, held_until: null, last_error: null, last_error_type: null },
    queue: null,
    ...fields,
  });
  check(undefined, item);
  // Where another transaction has just added the key, this one changes that item.
  return (await store.addTrackedItem(db, item)) ? item : writeItem(db, check, given, now, queue);
}

export function upsertItem(installation: Installation, given: NewItem): Promise<Item> {
  return installation.engine.db
    .transaction()
    .execute(async (db) => toItem(await writeItem(db, rulesOf(installation), given, await store.readClock(db))));
}

export interface NewState extends Pick<NewItem, 'state' | 'priority' | 'nextRetryAt' | 'metadata'> {
  readonly stage?: string;
  readonly leaseOwner?: string;
  readonly leaseExpiresAt?: Date;
  readonly lastError?: string;
  readonly lastErrorType?: string;
}

export function setState(installation: Installation, id: string, given: NewState): Promise<Item> {
  return withItem(installation, { id }, async (db, before, now) => {
    const changes = {
      ...atStage(before, given.stage ?? before.stage),
      state: given.state,
      priority: given.priority ?? before.priority,
      next_retry_at: given.nextRetryAt ?? null,
      lease_owner: given.leaseOwner ?? null,
      lease_expires_at: given.leaseExpiresAt ?? null,
      last_error: textToJson(given.lastError),
      last_error_type: given.lastErrorType ?? null,
      metadata: toJson(given.metadata),
    };
    const item = changed(rulesOf(installation), before, changes, now);
    await store.saveTrackedItems(db, [item]);
    return toItem(item);
  });
}

/** The caller holds the locks of `items`, of which there is at least one. */
export async function applyMove(db: store.Db, check: Check, items: Row[], move: Move, now: Date): Promise<Row[]> {
  const events: store.TrackedEventRow[] = [];
  const moved = items.map((before) => {
    const { changes, event } = move(before, now);
    events.push(eventRow(before, { ...event, stage: before.stage, state: changes.state }, now));
    return changed(check, before, changes, now);
  });
  await store.addTrackedEvents(db, events);
  await store.saveTrackedItems(db, moved);
  return moved;
}

export function moveItem(installation: Installation, ref: store.TrackedItemRef, move: Move): Promise<Item> {
  return withItem(installation, ref, async (db, item, now) =>
    toItem((await applyMove(db, rulesOf(installation), [item], move, now))[0] as Row),
  );
}

/** No two callers get one item, and none waits for another's items. */
export async function claimNext(
  installation: Installation,
  filter: store.TrackedItemFilter,
  lease: Lease,
  take: number,
): Promise<Item[]> {
  const { db } = installation.engine;
  const now = await store.readClock(db);
  await store.wakeTrackedItems(db, filter, lease.nowUtc ?? now);
  return db.transaction().execute(async (transaction) => {
    const items = await store.lockClaimable(transaction, filter, lease.nowUtc ?? now, take);
    return items.length > 0
      ? (await applyMove(transaction, rulesOf(installation), items, claim(lease), now)).map(toItem)
      : [];
  });
}

export function appendEvent(installation: Installation, id: string, event: NewEvent): Promise<Event> {
  return withItem(installation, { id }, async (db, item, now) => toEvent(await addEvent(db, item, event, now)));
}

export function attachArtifact(
  installation: Installation,
  id: string,
  given: { artifactKind: string; artifactRef: string; eventId?: string; role?: string; metadata?: unknown },
): Promise<Artifact> {
  const { artifactKind: kind, artifactRef: ref, eventId: event = null, role = null } = given;
  const artifact = { id: newId(), item: id, event, kind, ref, role, metadata: toJson(given.metadata) };
  return withItem(installation, { id }, async (db, _item, now) =>
    toArtifact(await store.addTrackedArtifact(db, { ...artifact, created_at: now })),
  );
}
