// The ready tasks of one workflow, in one queue and at one priority, are a line. They take their turns by age.

import { sql } from 'kysely';
import { COUNT, inFamily } from '../sql/conditions.ts';
import { given } from '../sql/rows.ts';
import { integer, pick } from '../tables/columns.ts';
import { type Db, TABLES, type TaskKey, type TaskRow } from '../tables/index.ts';
import { pauseOf } from '../workflows/pauses.ts';
import { type Delivery, IS_ADMITTED } from './tasks.ts';

export type Line = Pick<TaskRow, 'queue' | 'priority' | 'workflow'>;

const LINE = pick(TABLES.tasks, 'queue', 'priority', 'workflow');
const FIRST = sql`order by queue, priority, workflow, due_at limit 1`;

/** Finds each line with one look into the index, however long it is. */
const LINES = sql`
  with recursive line as (
    (select queue, priority, workflow, due_at from stepwell.tasks where state = 'ready' ${FIRST})
    union all
    select next.* from line, lateral (
      select queue, priority, workflow, due_at from stepwell.tasks
      where state = 'ready' and (queue, priority, workflow) > (line.queue, line.priority, line.workflow) ${FIRST}
    ) as next
  )`;

/** The first tasks of `line` that have been ready for `ageMs`. */
const headOf = (ageMs: number, limit: unknown, family: string | undefined) => sql`(
  select run, id, delivery, queue, priority, crashes, due_at from stepwell.tasks as task
  where state = 'ready' and (queue, priority, workflow) = (line.queue, line.priority, line.workflow)
    and due_at <= now() - ${ageMs} * interval '1ms' and ${inFamily(family)} and ${IS_ADMITTED}
  order by due_at limit ${limit}
) as next`;

/** The next `limit` tasks of each queue that have been ready for `ageMs`. */
export async function listReady(db: Db, ageMs: number, limit: number, family: string | undefined): Promise<Delivery[]> {
  const { rows } = await sql<Delivery>`
    ${LINES}, ranked as (
      select next.*, row_number() over (partition by next.queue order by next.priority desc, next.due_at) as place
      from line, lateral ${headOf(ageMs, limit, family)}
    )
    select run, id, delivery, queue, priority, crashes from ranked where place <= ${limit} order by place`.execute(db);
  return rows;
}

export interface WaitingLine extends Line {
  /** How many of its tasks have waited, counted up to a limit, and how long the first has. */
  readonly waiting: number;
  readonly waited_ms: number;
}

export async function listLines(
  db: Db,
  ageMs: number,
  limit: number,
  family: string | undefined,
): Promise<WaitingLine[]> {
  const { rows } = await sql<WaitingLine>`
    ${LINES}
    select queue, priority, workflow, waiting, (extract(epoch from now() - since) * 1000)::float8 as waited_ms
    from line, lateral (select count(*) as waiting, min(due_at) as since from ${headOf(ageMs, limit, family)}) as counted
    where waiting > 0`.execute(db);
  return rows;
}

/** The first `count` tasks of each line, and `limit` in all. The lines take turns. */
export async function listHeads(
  db: Db,
  lines: readonly (Line & { count: number })[],
  limit: number,
  family: string | undefined,
): Promise<Delivery[]> {
  const { rows } = await sql<Delivery>`
    select run, id, delivery, next.queue, next.priority, crashes
    from (select * from ${given({ ...LINE, count: integer }, lines)}) as line, lateral ${headOf(0, sql`line.count`, family)}
    order by row_number() over (partition by line.workflow, line.priority order by due_at), due_at limit ${limit}`.execute(
    db,
  );
  return rows;
}

/** How many tasks of each line the workers have. */
export async function countRunning(db: Db): Promise<(Line & { count: number })[]> {
  const running = db.selectFrom('stepwell.tasks').where('state', '=', 'running');
  return running.select(['queue', 'priority', 'workflow', COUNT]).groupBy(['queue', 'priority', 'workflow']).execute();
}

export type UnservedTask = TaskKey & Pick<TaskRow, 'root' | 'queue' | 'path'>;

/** The first `limit` ready tasks of each queue that no live worker takes from, but for those that are paused. */
export async function listUnserved(
  db: Db,
  silentMs: number,
  limit: number,
  family: string | undefined,
): Promise<UnservedTask[]> {
  const { rows } = await sql<UnservedTask>`
    ${LINES}
    select next.* from (select distinct queue from line) as busy, lateral (
      select run, id, root, queue, path from stepwell.tasks
      where state = 'ready' and queue = busy.queue and ${inFamily(family)} and ${pauseOf('run')} is null limit ${limit}
    ) as next
    where not exists (
      select from stepwell.processes
      where busy.queue = any(queues) and heartbeat_at >= now() - ${silentMs} * interval '1ms'
    )`.execute(db);
  return rows;
}
