// BullMQ's jobs in Postgres. These statements move any number at once through the states that BullMQ's own would.
import { sql } from 'kysely';
import { givenLater, Prepared, parametersOf } from '../sql/rows.ts';
import { integer, json, type Row, text } from '../tables/columns.ts';
import type { Db } from '../tables/index.ts';

const JOB = { id: text, data: json, priority: integer };
export type JobRow = Row<typeof JOB>;

const HELD = { id: text, token: text };

export interface JobMoves {
  /** One whose id the queue has already is left out. */
  readonly added: readonly JobRow[];
  readonly done: readonly Row<typeof HELD>[];
  /** A waiting job is locked for each, as far as there are any. */
  readonly tokens: readonly string[];
  readonly lockMs: number;
}

const ADD = new Prepared(sql`
  with added as (
    insert into bullmq.job (queue, name, state, added_at_ms, seq, id, data, priority)
    select ${null}, 'task', 'waiting', ${null}, nextval('bullmq.job_seq'), id, data::jsonb, priority from ${givenLater(JOB)}
    on conflict do nothing
  )
  select pg_notify('bullmq_jobs', $1) where ${null}`);

const EXCHANGE = new Prepared<JobRow & { place: number }>(sql`
  with asked as materialized (
    select ${null}::text as queue, ${null}::bigint as now, ${null}::bigint as lock_ms, ${null}::text[] as tokens
  ), done as (
    delete from bullmq.job where ctid = any(array(
      select held.ctid from ${givenLater(HELD)}, lateral (
        select ctid from bullmq.job where (queue, id, lock_token) = ($1, given.id, given.token) offset 0
      ) as held
    ))
  ), next as materialized (
    select ctid as row, (row_number() over ())::integer as place from (
      select ctid from bullmq.job where queue = $1 and state = 'waiting'
        and not exists (select from bullmq.meta where (queue, field, value) = ($1, 'paused', '1'))
      order by priority, seq limit (select cardinality(tokens) from asked) for update skip locked
    ) as first
  )
  update bullmq.job
  set state = 'active', lock_token = tokens[place], locked_until_ms = now + lock_ms, processed_at_ms = now,
    attempts_started = attempts_started + 1
  from asked, next where job.ctid = next.row
  returning id, data::text, priority, place`);

/** Gives the job that it has taken for each token. `wakes` says that a worker may be waiting for the queue. */
export async function moveJobs(
  db: Db,
  queue: string,
  { added, done, tokens, lockMs }: JobMoves,
  wakes: boolean,
): Promise<(JobRow | undefined)[]> {
  if (added.length > 0) await ADD.execute(db, [queue, Date.now(), ...parametersOf(JOB, added), wakes]);
  if (done.length + tokens.length === 0) return [];
  const taken = await EXCHANGE.execute(db, [queue, Date.now(), lockMs, tokens, ...parametersOf(HELD, done)]);
  const byPlace = new Map(taken.map((job) => [job.place, job]));
  return tokens.map((_, at) => byPlace.get(at + 1));
}

/** Those of one queue, or of all. */
export async function removeJobs(db: Db, queue?: string): Promise<void> {
  await sql`delete from bullmq.job where ${queue === undefined ? sql`true` : sql`queue = ${queue}`}`.execute(db);
}
