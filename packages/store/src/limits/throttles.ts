import { sql } from 'kysely';
import { inFamily } from '../sql/conditions.ts';
import type { Db } from '../tables/index.ts';

export interface ThrottleState {
  key: string;
  /** The earliest that an attempt can start after those that have. */
  next_at: Date | null;
  paused_until: Date | null;
  /** The last turn that a task has been given. Cancelled tasks leave theirs free. */
  last_turn: Date | null;
}

export async function readThrottles(
  db: Db,
  keys: readonly string[],
  family: string | undefined,
): Promise<ThrottleState[]> {
  const { rows } = await sql<ThrottleState>`
    select key, next_at, paused_until,
      (select max(due_at) from stepwell.tasks where throttle = key and has_turn and throttle_ms > 0 and ${inFamily(family)}) as last_turn
    from unnest(${keys}::text[]) as wanted (key) left join stepwell.throttles using (key)`.execute(db);
  return rows;
}

/** Takes the key's next start, if that is within `slackMs`, and gives the time until then. This alone enforces the rate. */
export async function takeStart(db: Db, key: string, intervalMs: number, slackMs: number): Promise<number | undefined> {
  const interval = sql`${intervalMs}::float8 * interval '1ms'`;
  const start = sql`greatest(throttle.next_at, throttle.paused_until, clock_timestamp())`;
  const { rows } = await sql<{ in_ms: number }>`
    insert into stepwell.throttles as throttle values (${key}, clock_timestamp() + ${interval}, clock_timestamp())
    on conflict (key) do update set next_at = ${start} + ${interval}
    where ${start} <= clock_timestamp() + ${slackMs} * interval '1ms'
    returning (extract(epoch from next_at - ${interval} - clock_timestamp()) * 1000)::float8 as in_ms`.execute(db);
  return rows[0]?.in_ms;
}

export async function pauseThrottle(db: Db, key: string, forMs: number): Promise<void> {
  await sql`
    insert into stepwell.throttles as throttle values (${key}, now(), clock_timestamp() + ${forMs}::float8 * interval '1ms')
    on conflict (key) do update set paused_until = greatest(throttle.paused_until, excluded.paused_until)`.execute(db);
}

/** Moves up each line whose first turn is over a second later than it need be, since the turns before it were given up. */
export async function closeUpTurns(db: Db, family: string | undefined): Promise<void> {
  await sql`
    with gaps as (
      select throttle, first - greatest(now(), next_at, paused_until) as gap from (
        select throttle, min(due_at) filter (where state = 'waiting') as first from stepwell.tasks
        where has_turn and throttle_ms > 0 and ${inFamily(family)} group by throttle having not bool_or(state = 'ready')
      ) as lines left join stepwell.throttles on key = throttle
    ), moved as materialized (
      select task.run, task.id, gap from gaps, lateral (
        select run, id from stepwell.tasks
        where gap > interval '1s' and throttle = gaps.throttle and has_turn and throttle_ms > 0 and state = 'waiting' and ${inFamily(family)}
        for update skip locked
      ) as task
    )
    update stepwell.tasks set due_at = due_at - gap from moved where (tasks.run, tasks.id) = (moved.run, moved.id)`.execute(
    db,
  );
}

/** A key whose times have passed is as one that was never used. */
export async function dropIdleThrottles(db: Db): Promise<void> {
  await sql`delete from stepwell.throttles where greatest(next_at, paused_until) < now() - interval '1min'`.execute(db);
}
