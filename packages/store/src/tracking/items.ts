import type { TRACKED_TROUBLES } from '@stepwell/contract/vocabulary';
import { type RawBuilder, sql } from 'kysely';
import { matching } from '../sql/conditions.ts';
import { given, updateFrom } from '../sql/rows.ts';
import { omit, text } from '../tables/columns.ts';
import { type Db, TABLES, type TrackedItemRow, type TrackedScope } from '../tables/index.ts';

const ITEMS = 'stepwell.tracked_items';
const RANK = sql`-priority, arrival`;
const WAKE_BATCH = 5000;

export type TrackedItemRef = { readonly id: string } | { readonly workflow: string; readonly key: string };

type Trouble = (typeof TRACKED_TROUBLES)[number];

export const TROUBLES: Readonly<Record<Trouble, RawBuilder<boolean>>> = {
  expired_lease: sql`lease_expires_at <= now()`,
  retry_due: sql`state = 'retry_ready' and (next_retry_at > now()) is not true`,
  ledger_only: sql`state in ('pending', 'retry_ready') and not exists (
    select from stepwell.queue_items as entry
    where (entry.queue, entry.id) = (tracked_items.queue, tracked_items.id) and entry.state <> 'dead'
  )`,
};

/** Naming every workflow lets a key alone use the index of workflows and keys. */
const OF_ANY_WORKFLOW = sql`workflow = any(array(select distinct workflow from stepwell.tracked_totals))`;

export interface TrackedItemFilter extends TrackedScope {
  readonly stage?: string;
  readonly state?: string;
  readonly module?: string;
  readonly key?: string;
  /** A part of the key, in any case. */
  readonly search?: string;
  /** As `listTrackedCauses` gives it. */
  readonly cause?: string;
  readonly trouble?: Trouble;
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
  /** How many causes there are, including those past the limit. */
  causeCount: number;
}

/** Dead and failed items, by what they failed of, the commonest first. */
export async function listTrackedCauses(db: Db, filter: TrackedItemFilter, limit: number): Promise<TrackedCause[]> {
  const { rows } = await sql<TrackedCause>`
    select stage, state, ${CAUSE} as cause, count(*) as count, count(*) over () as "causeCount" from ${sql.table(ITEMS)}
    where state in ('dead', 'failed') and ${filtered(filter)} group by 1, 2, 3 order by 4 desc, 1, 2, 3 limit ${limit}`.execute(
    db,
  );
  return rows;
}

function filtered(filter: TrackedItemFilter): RawBuilder<boolean> {
  const { workflow, run, stage, state, module, key, search, cause, trouble, retryReadyAt } = filter;
  return sql`${matching({ workflow, run, stage, state, module, key })}
    ${key !== undefined && workflow === undefined ? sql`and ${OF_ANY_WORKFLOW}` : sql``}
    ${trouble ? sql`and ${TROUBLES[trouble]}` : sql``}
    ${search === undefined ? sql`` : sql`and strpos(lower(key), lower(${search})) > 0`}
    ${cause === undefined ? sql`` : sql`and ${CAUSE} = ${cause}`}
    ${retryReadyAt ? sql`and (next_retry_at is null or next_retry_at <= ${retryReadyAt})` : sql``}`;
}

export function findTrackedItem(db: Db, ref: TrackedItemRef): Promise<TrackedItemRow | undefined> {
  return db.selectFrom(ITEMS).selectAll().where(matching(ref)).executeTakeFirst();
}

export async function isTrackedMatch(db: Db, id: string, filter: TrackedItemFilter): Promise<boolean> {
  return (await db.selectFrom(ITEMS).select('id').where('id', '=', id).where(filtered(filter)).execute()).length > 0;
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

const CHANGEABLE = omit(TABLES.tracked_items, 'id', 'arrival', 'workflow', 'key', 'created_at');

/** This locks totals until the commit. Calling it at most once in a transaction is what rules out a deadlock on them. */
export async function saveTrackedItems(db: Db, items: readonly TrackedItemRow[]): Promise<void> {
  await updateFrom('tracked_items', { id: text }, CHANGEABLE, given({ id: text, ...CHANGEABLE }, items)).execute(db);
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
