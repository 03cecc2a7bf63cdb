import { sql } from 'kysely';
import { anyOf } from '../sql/conditions.ts';
import type { Db, Json } from '../tables/index.ts';

/** A child is known to its parent by the key of the call that started it, whichever task waits for it now. */
const CALL_KEY = sql`coalesce(key_task, parent_task)`;

export interface ChildRef {
  key: string;
  id: string;
  call_key: number;
}

/** The latest child of each call with one of these keys, and the children with these ids. */
export async function findChildren(
  db: Db,
  parent: string,
  { keys = [], ids = [] }: { keys?: readonly number[]; ids?: readonly string[] },
): Promise<ChildRef[]> {
  const { rows } = await sql<ChildRef>`
    (
      select distinct on (call_key) key, id, ${CALL_KEY} as call_key from stepwell.runs
      where parent = ${parent} and ${CALL_KEY} = any(${keys}::bigint[]) order by call_key, created_at desc
    )
    union select key, id, ${CALL_KEY} from stepwell.runs where id = any(${ids}::text[]) and parent = ${parent}`.execute(
    db,
  );
  return rows;
}

export async function listChildKeys(db: Db, parent: string): Promise<string[]> {
  const children = await db.selectFrom('stepwell.runs').select('key').where('parent', '=', parent).execute();
  return children.map(({ key }) => key);
}

/** Makes a child answer to another task of its parent. */
export async function linkChild(db: Db, child: string, task: number, callKey: number): Promise<void> {
  await db
    .updateTable('stepwell.runs')
    .set({ parent_task: task, key_task: callKey })
    .where('key', '=', child)
    .execute();
}

export async function noteReopened(db: Db, run: string, inputs: Json | undefined): Promise<void> {
  const reopened = db.updateTable('stepwell.runs').set({ replayed_at: sql`now()`, replayed_with: null, inputs });
  await reopened.where('key', '=', run).execute();
}

/** These children count as queued until the replay of the run `top` has come to them, or has ended. */
export async function noteAwaited(db: Db, children: readonly string[], top: string): Promise<void> {
  const awaited = db.updateTable('stepwell.runs').set({ replayed_at: sql`now()`, replayed_with: top });
  await awaited.where('key', '=', anyOf(children)).execute();
}

export async function setTakenOver(db: Db, run: string, fork: string | null): Promise<void> {
  await db.updateTable('stepwell.runs').set({ taken_over_by: fork }).where('key', '=', run).execute();
}

export interface DeadCounts {
  /** In the runs below this one. */
  inChildren: number;
  /** Those, here or below, that have died since this run's last replay began. */
  sinceReplay: number;
}

/** Counts the dead items that have a cause of their own, and that nobody has given up. */
export async function countDeadInFamily(db: Db, run: string): Promise<DeadCounts> {
  const { rows } = await sql<DeadCounts>`
    with recursive family as (
      select key, replayed_at from stepwell.runs where key = ${run}
      union all select runs.key, family.replayed_at from family join stepwell.runs on runs.parent = family.key
    )
    select count(*) filter (where key <> ${run}) as "inChildren", count(*) filter (where updated_at >= replayed_at) as "sinceReplay"
    from family, lateral (
      select updated_at from stepwell.items
      where run = family.key and state = 'dead' and is_item and cause is not null and not is_given_up offset 0
    ) as dead
    where key <> ${run} or replayed_at is not null`.execute(db);
  return rows[0] as DeadCounts;
}

/** Runs below this one that completed with dead items before schema version 14, so that their parents have no record of those. */
export async function listStrandedChildren(db: Db, run: string): Promise<string[]> {
  const { rows } = await sql<{ id: string }>`
    with recursive family as (
      select key, id, status, finished_at from stepwell.runs where parent = ${run}
      union all select runs.key, runs.id, runs.status, runs.finished_at from family join stepwell.runs on runs.parent = family.key
    )
    select id from family, lateral (
      select from stepwell.notes where (run, entry) = (family.key, -1) and facts ->> 'isEnded' = 'true' offset 0
    ) as gap
    where status = 'completed' and exists (
      select from stepwell.items where run = family.key and state = 'dead' and not is_given_up offset 0
    ) order by id`.execute(db);
  return rows.map(({ id }) => id);
}

/** Marks the forks that had taken a run over, one from another, as taken over by a new fork of it. */
export async function takeOverForks(db: Db, first: string, fork: string): Promise<string[]> {
  const { rows } = await sql<{ key: string }>`
    with recursive forks (id, next) as (
      select id, taken_over_by from stepwell.runs where id = ${first}
      union select runs.id, runs.taken_over_by from forks join stepwell.runs on runs.id = forks.next
    )
    update stepwell.runs set taken_over_by = ${fork}
    where id in (select id from forks where next is null and id <> ${fork}) returning key`.execute(db);
  return rows.map(({ key }) => key);
}
