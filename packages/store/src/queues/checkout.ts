import { type RawBuilder, sql } from 'kysely';
import { given } from '../sql/rows.ts';
import { type Db, type QueueItemRow, type Strategy, TASK_KEY, type TaskKey } from '../tables/index.ts';
import type { Claim } from '../tasks/tasks.ts';

export const NEW_TICKET = sql`replace(gen_random_uuid()::text, '-', '')`;

/** A pool's item is held by its run, and a script's own checkout by that script's task. */
export interface Holder {
  readonly run: string;
  readonly id?: number;
}

/** Each way to choose reads the first entry of an index, whatever the number of items and groups. */
export async function checkOutNext(
  db: Db,
  queue: string,
  strategy: Strategy,
  holder: Holder,
): Promise<QueueItemRow | undefined> {
  const take = async (where: RawBuilder<unknown>, order: RawBuilder<unknown>): Promise<QueueItemRow | undefined> => {
    const { rows } = await sql<QueueItemRow>`
      update stepwell.queue_items
      set state = 'checked_out', ticket = ${NEW_TICKET}, run = ${holder.run}, task = ${holder.id ?? null},
        last_attempt_at = clock_timestamp()
      where queue = ${queue} and id = (
        select id from stepwell.queue_items where queue = ${queue} and state = 'pending' and ${where}
        order by ${order} limit 1 for update skip locked
      ) returning *`.execute(db);
    return rows[0];
  };
  if (strategy === 'fifo') return take(sql`true`, sql`-priority, position`);

  const { last_group } = await lockQueue(db, queue);
  const order = sql`group_key, -priority, position`;
  const following = last_group === null ? undefined : await take(sql`group_key > ${last_group}`, order);
  const item = following ?? (await take(sql`true`, order));
  if (item) await sql`update stepwell.queues set last_group = ${item.group_key} where name = ${queue}`.execute(db);
  return item;
}

/** Until the transaction ends, nobody else fills the queue's pool, pauses it or takes a group's turn. */
export async function lockQueue(db: Db, queue: string): Promise<{ last_group: string | null }> {
  const { rows } = await sql<{ last_group: string | null }>`
    select last_group from stepwell.queues where name = ${queue} for update`.execute(db);
  if (rows[0]) return rows[0];
  await sql`insert into stepwell.queues (name) values (${queue}) on conflict do nothing`.execute(db);
  return lockQueue(db, queue);
}

/**
 * Says whether the claim stands. If so, its attempt cannot end before this transaction, and so misses no checkout. A lock
 * on the key alone would not stop a checkpoint that only updates the task, for a retry.
 */
export async function holdClaim(db: Db, { run, id, claim }: Omit<Claim, 'root'>): Promise<boolean> {
  const { rows } = await sql`
    select from stepwell.tasks where (run, id) = (${run}, ${id}) and claim = ${claim} for share`.execute(db);
  return rows.length > 0;
}

const RELEASE = sql`update stepwell.queue_items as item set state = 'pending', ticket = null, run = null, task = null`;

/** Puts what these tasks have checked out back where it was, at no cost of an attempt. Says whether there was any. */
export async function releaseCheckouts(db: Db, tasks: readonly TaskKey[]): Promise<boolean> {
  const { numAffectedRows } = await sql`
    ${RELEASE} from ${given(TASK_KEY, tasks)} where (item.run, item.task) = (given.run, given.id)`.execute(db);
  return Boolean(numAffectedRows);
}

/** The same for tasks that were removed without an outcome. */
export async function releaseOrphanedCheckouts(db: Db): Promise<void> {
  await sql`
    ${RELEASE} where task is not null
      and not exists (select from stepwell.tasks where (run, id) = (item.run, item.task))`.execute(db);
}
