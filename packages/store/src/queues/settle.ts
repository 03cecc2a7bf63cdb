import { type RawBuilder, sql } from 'kysely';
import type { Db } from '../tables/index.ts';
import { NEW_TICKET } from './checkout.ts';
import { BACK_OF_QUEUE } from './items.ts';
import { addCounts } from './totals.ts';

/** What aborting sets. The item keeps its run, which has the log of the attempt. */
function aborted(error: RawBuilder<unknown>, isFinal: RawBuilder<unknown> = sql`false`): RawBuilder<unknown> {
  const isDead = sql`(${isFinal} or attempts + 1 >= max_retries)`;
  return sql`
    attempts = attempts + 1, last_error = ${error}, position = ${BACK_OF_QUEUE}, task = null,
    dead_at = case when ${isDead} then clock_timestamp() end,
    state = case when ${isDead} then 'dead' else 'pending' end, ticket = case when ${isDead} then ${NEW_TICKET} end`;
}

const COUNT_COMMITTED = sql`select queue, 'processed', 1 from committed`;
const COUNT_ABORTED = sql`select queue, 'failed', 1 from aborted`;
const CANCELLED = JSON.stringify({ code: 'cancelled', message: 'its run was cancelled' });

/** Settles the items of those runs that have ended and still hold theirs. Call it in the transaction that ends them. */
export async function settleItems(db: Db, runs: readonly string[]): Promise<void> {
  const held = sql`item.run = any(${runs}::uuid[]) and item.run = ended.key and item.state = 'checked_out' and task is null`;
  await sql`
    with ended as (
      select key, status, error from stepwell.runs where key = any(${runs}::uuid[]) and finished_at is not null
    ), committed as (
      delete from stepwell.queue_items as item using ended where ${held} and status = 'completed' returning queue
    ), aborted as (
      update stepwell.queue_items as item set ${aborted(sql`coalesce(error, ${CANCELLED}::json)`, sql`status = 'cancelled'`)}
      from ended where ${held} and status <> 'completed' returning queue
    ) ${addCounts(sql`${COUNT_COMMITTED} union all ${COUNT_ABORTED}`)}`.execute(db);
}

/** Says whether there was such a checkout. */
export async function commitCheckout(db: Db, ticket: string): Promise<boolean> {
  const { numAffectedRows } = await sql`
    with committed as (
      delete from stepwell.queue_items where ticket = ${ticket} and state = 'checked_out' returning queue
    ) ${addCounts(COUNT_COMMITTED)}`.execute(db);
  return Boolean(numAffectedRows);
}

/** Gives the item's new state, or nothing where there is no such checkout. */
export async function abortCheckout(
  db: Db,
  ticket: string,
  message: string | undefined,
): Promise<'pending' | 'dead' | undefined> {
  const error = message === undefined ? null : JSON.stringify({ code: 'aborted', message });
  const { rows } = await sql<{ state: 'pending' | 'dead' }>`
    with aborted as (
      update stepwell.queue_items set ${aborted(sql`${error}::json`)}
      where ticket = ${ticket} and state = 'checked_out' returning queue, state
    ), counted as (${addCounts(COUNT_ABORTED)})
    select state from aborted`.execute(db);
  return rows[0]?.state;
}
