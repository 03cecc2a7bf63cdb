import { type RawBuilder, sql } from 'kysely';
import type { QueueItemState } from '../queues/index.ts';
import { matching } from '../sql/conditions.ts';
import { type Columns, given, updateFrom } from '../sql/rows.ts';
import type { Db, Json, TrackedItemRow, TrackedScope } from '../tables/index.ts';

const ITEMS = 'stepwell.tracked_items';
const RANK = sql`-priority, arrival`;
const WAKE_BATCH = 5000;

export type TrackedItemRef = { readonly id: string } | { readonly workflow: string; readonly key: string };

export interface TrackedItemFilter extends TrackedScope {
  readonly stage?: string;
  readonly state?: string;
  readonly module?: string;
  readonly key?: string;
  /** A part of the key, in any case. */
  readonly search?: string;
  /** As `listTrackedCauses` gives it. */
  readonly cause?: string;
  readonly retryReadyAt?: Date;
}

export interface TrackedItemPage {
  readonly limit: number;
  readonly offset?: number;
  /** Of the last item of the page before. */
  readonly after?: { readonly priority: number; readonly arrival: number };
}

/** The error's type and first line, without the URLs and long numbers that differ from item to item. */
const CAUSE = sql<string>`concat_ws(': ', last_error_type, left(regexp_replace(
  replace(split_part(regexp_replace(coalesce(last_error::text, 'no error given'), '^"|"$', '', 'g'), '\\n', 1), '\\"', '"'),
  'https?://[^ "]+|[0-9]{4,}', '…', 'g'), 200))`;

export interface TrackedCause {
  stage: string;
  state: string;
  cause: string;
  count: number;
}

/** Dead and failed items, by what they failed of, the commonest first. */
export async function listTrackedCauses(db: Db, filter: TrackedItemFilter, limit: number): Promise<TrackedCause[]> {
  const { rows } = await sql<TrackedCause>`
    select stage, state, ${CAUSE} as cause, count(*) as count from ${sql.table(ITEMS)}
    where state in ('dead', 'failed') and ${filtered(filter)} group by 1, 2, 3 order by 4 desc, 1, 2, 3 limit ${limit}`.execute(
    db,
  );
  return rows;
}

function filtered(filter: TrackedItemFilter): RawBuilder<boolean> {
  const { workflow, run, stage, state, module, key, search, cause, retryReadyAt } = filter;
  return sql`${matching({ workflow, run, stage, state, module, key })}
    ${search === undefined ? sql`` : sql`and strpos(lower(key), lower(${search})) > 0`}
    ${cause === undefined ? sql`` : sql`and ${CAUSE} = ${cause}`}
    ${retryReadyAt ? sql`and (next_retry_at is null or next_retry_at <= ${retryReadyAt})` : sql``}`;
}

export function findTrackedItem(db: Db, ref: TrackedItemRef): Promise<TrackedItemRow | undefined> {
  return db.selectFrom(ITEMS).selectAll().where(matching(ref)).executeTakeFirst();
}

export function lockTrackedItem(db: Db, ref: TrackedItemRef): Promise<TrackedItemRow | undefined> {
  return db.selectFrom(ITEMS).selectAll().where(matching(ref)).forNoKeyUpdate().executeTakeFirst();
}

/** Highest priority first, then oldest. */
export function listTrackedItems(
  db: Db,
  filter: TrackedItemFilter,
  { limit, offset = 0, after }: TrackedItemPage,
): Promise<(TrackedItemRow & { arrival: number })[]> {
  let query = db.selectFrom(ITEMS).selectAll().where(filtered(filter));
  if (after) query = query.where(sql<boolean>`(${RANK}) > (${-after.priority}, ${after.arrival})`);
  return query.orderBy(RANK).limit(limit).offset(offset).execute();
}

/** False where the workflow has an item with that key. */
export async function addTrackedItem(db: Db, item: TrackedItemRow): Promise<boolean> {
  const insert = db.insertInto(ITEMS).values(item);
  const added = insert.onConflict((conflict) => conflict.columns(['workflow', 'key']).doNothing()).returning('id');
  return (await added.execute()).length > 0;
}

const CHANGEABLE: Columns<TrackedItemRow> = {
  ...{ type: 'text', run: 'text', module: 'text', trail: 'text', stage: 'text', state: 'text', queue: 'text' },
  ...{ priority: 'integer', attempts: 'integer', max_attempts: 'integer', lease_owner: 'text' },
  ...{ next_retry_at: 'timestamptz', lease_expires_at: 'timestamptz', held_until: 'timestamptz' },
  ...{ updated_at: 'timestamptz', last_error_type: 'text', last_error: 'json', metadata: 'json' },
};

/** This locks totals until the commit. Calling it at most once in a transaction is what rules out a deadlock on them. */
export async function saveTrackedItems(db: Db, items: readonly TrackedItemRow[]): Promise<void> {
  await updateFrom(ITEMS, { id: 'text' }, CHANGEABLE, given({ id: 'text', ...CHANGEABLE }, items)).execute(db);
}

/** Puts the items whose wait is over back where claims look. Each wait costs this once. */
export async function wakeTrackedItems(db: Db, { workflow, run }: TrackedScope, now: Date): Promise<void> {
  for (let woken = WAKE_BATCH; woken === WAKE_BATCH; ) {
    const { numAffectedRows } = await sql`
      update stepwell.tracked_items set held_until = null where id = any(array(
        select id from stepwell.tracked_items where held_until <= ${now} and ${matching({ workflow, run })}
        order by held_until limit ${WAKE_BATCH} for no key update skip locked
      ))`.execute(db);
    woken = Number(numAffectedRows);
  }
}

/** The next items that may be claimed at `now`, passing over those that another transaction is changing. */
export function lockClaimable(db: Db, filter: TrackedItemFilter, now: Date, limit: number): Promise<TrackedItemRow[]> {
  let query = db
    .selectFrom(ITEMS)
    .selectAll()
    .where(filtered(filter))
    .where('held_until', 'is', null)
    // A caller may name an earlier time than the one that woke an item.
    .where(sql<boolean>`(greatest(next_retry_at, lease_expires_at) > ${now}) is not true`);
  if (filter.state === undefined)
    query = query.where(sql<boolean>`(state in ('pending', 'retry_ready') or lease_expires_at is not null)`);
  return query.orderBy(RANK).limit(limit).forNoKeyUpdate().skipLocked().execute();
}

export async function saveDelivery(db: Db, item: string, delivery: Json): Promise<void> {
  const insert = db.insertInto('stepwell.tracked_deliveries').values({ item, delivery });
  await insert.onConflict((conflict) => conflict.column('item').doUpdateSet({ delivery })).execute();
}

export async function readDelivery(db: Db, item: string): Promise<Json> {
  const query = db.selectFrom('stepwell.tracked_deliveries').select('delivery').where('item', '=', item);
  return (await query.executeTakeFirstOrThrow()).delivery;
}

/** By item id, for those that their queue still holds. */
export async function readQueueEntries(db: Db, items: readonly TrackedItemRow[]): Promise<Map<string, QueueItemState>> {
  const { rows } = await sql<{ id: string; state: QueueItemState }>`
    select id, state from stepwell.queue_items
    join unnest(${items.map(({ queue }) => queue)}::text[], ${items.map(({ id }) => id)}::text[]) as given (queue, id)
    using (queue, id)`.execute(db);
  return new Map(rows.map(({ id, state }) => [id, state]));
}

/** An entry that a worker has checked out stays. */
export async function withdrawQueueEntry(db: Db, { queue, id }: TrackedItemRow): Promise<void> {
  await sql`delete from stepwell.queue_items where queue = ${queue} and id = ${id} and state = 'pending'`.execute(db);
}
