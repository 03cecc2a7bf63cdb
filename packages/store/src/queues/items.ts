import { sql } from 'kysely';
import { matching } from '../sql/conditions.ts';
import type { Db, QueueItemRow, QueueItemState } from '../tables/index.ts';

export interface ListedQueueItem extends QueueItemRow {
  /** The run that holds it, or that last did. */
  run_id: string | null;
}

export interface QueuePage {
  readonly after?: Pick<QueueItemRow, 'priority' | 'position'>;
  /** Only this item, in whatever state. */
  readonly id?: string;
  readonly offset?: number;
  readonly limit: number;
  /** The page ends before the item that takes its data past this, unless that is its first. */
  readonly maxBytes: number;
}

export const BACK_OF_QUEUE = sql`nextval('stepwell.queue_positions')`;

/** Pending items in their default order, and others oldest first. */
export async function listQueueItems(
  db: Db,
  queue: string,
  state: QueueItemState,
  { after, id, offset = 0, limit, maxBytes }: QueuePage,
): Promise<{ items: ListedQueueItem[]; hasMore: boolean }> {
  const order = state === 'pending' ? sql`-priority, position` : sql`position`;
  const start = after && (state === 'pending' ? [-after.priority, after.position] : [after.position]);
  const { rows } = await sql<ListedQueueItem & { fits: boolean }>`
    select queue, id, state, priority, group_key, position, attempts, max_retries, ticket, enqueued_at, last_attempt_at,
      dead_at, last_error, fits, case when fits then data end as data, (select id from stepwell.runs where key = run) as run_id
    from (
      select *, row_number() over so_far <= ${limit} and sum(bytes) over so_far <= greatest(${maxBytes}, first_value(bytes) over so_far) as fits
      from (
        select * from stepwell.queue_items
        where queue = ${queue} and ${matching(id === undefined ? { state } : { id })}
          and ${start ? sql`(${order}) > (${sql.join(start)})` : sql`true`}
        order by ${order} offset ${offset} limit ${limit + 1}
      ) as page window so_far as (order by ${order})
    ) as measured order by ${order}`.execute(db);
  const items = rows.filter(({ fits }) => fits);
  return { items, hasMore: items.length < rows.length };
}

/** The item that a pool started this run for. There is none once the item is done, or another run has taken it. */
export async function findItemOfRun(db: Db, run: string): Promise<Pick<QueueItemRow, 'state' | 'ticket'> | undefined> {
  const { rows } = await sql<QueueItemRow>`
    select state, ticket from stepwell.queue_items as item
    where run = ${run} and task is null and queue = (select queue from stepwell.runs where key = ${run})
    order by state = 'checked_out' desc limit 1`.execute(db);
  return rows[0];
}

/** The position of each of these queues' latest dead letter. An item gets a new position when it dies. */
export async function findLatestDead(db: Db, queues: readonly string[]): Promise<Map<string, number>> {
  const { rows } = await sql<{ queue: string; position: number }>`
    select queue, position from unnest(${queues}::text[]) as given (queue), lateral (
      select position from stepwell.queue_items where queue = given.queue and state = 'dead' order by position desc limit 1
    ) as latest`.execute(db);
  return new Map(rows.map(({ queue, position }) => [queue, position]));
}

/** Makes dead letters pending again, as new and in the order that they died, and counts them. `upTo` is a position. */
export async function retryDeadLetters(
  db: Db,
  { queue, ticket, upTo }: { queue?: string; ticket?: string; upTo?: number },
): Promise<number> {
  const chosen = sql`state = 'dead' and ${matching({ queue, ticket })} and ${upTo === undefined ? sql`true` : sql`position <= ${upTo}`}`;
  const { numAffectedRows } = await sql`
    update stepwell.queue_items as item
    set state = 'pending', attempts = 0, ticket = null, run = null, dead_at = null, last_error = null, position = back
    from (
      select queue, id, ticket, ${BACK_OF_QUEUE} as back from stepwell.queue_items where ${chosen} order by position
    ) as dead where (item.queue, item.id, item.ticket) = (dead.queue, dead.id, dead.ticket) and item.state = 'dead'`.execute(
    db,
  );
  return Number(numAffectedRows);
}

/** Removes items in every state, and counts them. Runs under way go on, and their ends change nothing. */
export async function clearQueue(db: Db, queue: string): Promise<number> {
  const { numDeletedRows } = await db.deleteFrom('stepwell.queue_items').where('queue', '=', queue).executeTakeFirst();
  return Number(numDeletedRows);
}
