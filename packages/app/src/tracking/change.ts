import * as store from '@stepwell/store';
import type { Installation } from '../context.ts';
import { newId, notFound, textToJson, toJson } from './basics.ts';
import type { Check } from './rules.ts';

export type Row = store.TrackedItemRow;

/** Keeps an item's row small where a script makes stage names up as it goes. */
const MAX_TRAIL = 32;

export interface NewEvent {
  readonly eventType: string;
  readonly runId?: string;
  readonly stage?: string;
  readonly state?: string;
  readonly message?: string;
  readonly error?: string;
  readonly idempotencyKey?: string;
  readonly metadata?: unknown;
}

export function eventRow(item: Row, event: NewEvent, now: Date): store.TrackedEventRow {
  return {
    id: newId(),
    item: item.id,
    run: event.runId ?? item.run,
    type: event.eventType,
    stage: event.stage ?? null,
    state: event.state ?? null,
    idempotency_key: event.idempotencyKey ?? null,
    created_at: now,
    message: textToJson(event.message),
    error: textToJson(event.error),
    metadata: toJson(event.metadata),
  };
}

/** The caller holds the item's lock. A repeated idempotency key gives the first event. */
export async function addEvent(db: store.Db, item: Row, event: NewEvent, now: Date): Promise<store.TrackedEventRow> {
  const first = event.idempotencyKey && (await store.findTrackedEvent(db, item.id, event.idempotencyKey));
  if (first) return first;
  const row = eventRow(item, event, now);
  await store.addTrackedEvents(db, [row]);
  return row;
}

/** The item after `changes`, with the columns that follow from them. Throws where its schema forbids the move. */
export function changed(check: Check, before: Row, changes: Partial<Row>, now: Date): Row {
  const item = { ...before, ...changes, updated_at: now };
  check(before, item);
  return withDerived(item, before);
}

export function withDerived(item: Row, before?: Row): Row {
  const isSameRun = before && (item.run === null || item.run === before.run);
  const trail = new Set([...(isSameRun ? before.trail.split('\n') : []), item.stage]);
  const heldUntil = Math.max(Number(item.next_retry_at), Number(item.lease_expires_at));
  const module: unknown = JSON.parse(item.metadata ?? 'null')?.module;
  return {
    ...item,
    trail: [...trail].slice(-MAX_TRAIL).join('\n'),
    held_until: heldUntil > item.updated_at.getTime() ? new Date(heldUntil) : null,
    module: typeof module === 'string' && /^[^\p{Cc}\p{Cs}]{1,200}$/u.test(module) ? module : item.module,
  };
}

/** An item that leaves its stage leaves that stage's queue behind. */
export function atStage(item: Row, stage: string): Partial<Row> {
  return { stage, queue: stage === item.stage ? item.queue : null };
}

const describeItem = (ref: store.TrackedItemRef): string =>
  'id' in ref ? `item "${ref.id}"` : `item "${ref.key}" in "${ref.workflow}"`;

/** Runs `use` in a transaction that holds the item's lock. */
export function withItem<T>(
  { engine }: Installation,
  ref: store.TrackedItemRef,
  use: (db: store.Db, item: Row, now: Date) => Promise<T>,
): Promise<T> {
  return engine.db.transaction().execute(async (db) => {
    const item = (await store.lockTrackedItem(db, ref)) ?? notFound(describeItem(ref));
    return use(db, item, await store.readClock(db));
  });
}
