import { sql } from 'kysely';
import { anyOf } from '../sql/conditions.ts';
import type { Db } from '../tables/index.ts';

/** Who may decide an approval. */
export interface Deciders {
  /** Names of tokens, and of people and groups with their prefixes; null for anyone. */
  readonly approvers: readonly string[] | null;
  readonly allowSelf: boolean;
}

export async function saveDeciders(
  db: Db,
  run: string,
  task: number,
  { approvers, allowSelf }: Deciders,
): Promise<void> {
  const rule = { approvers: approvers && [...approvers], allows_self: allowSelf };
  const insert = db.insertInto('stepwell.deciders').values({ run, task, ...rule });
  await insert.onConflict((conflict) => conflict.columns(['run', 'task']).doUpdateSet(rule)).execute();
}

export async function dropDeciders(db: Db, run: string, tasks: readonly number[]): Promise<void> {
  if (tasks.length > 0)
    await db.deleteFrom('stepwell.deciders').where('run', '=', run).where('task', '=', anyOf(tasks)).execute();
}

/** Who may decide the waiting approvals of the run with this id, or only `tasks`. A step's equal rules are listed once, oldest first. */
export async function listDeciders(
  db: Db,
  id: string,
  tasks?: readonly number[],
): Promise<(Deciders & { path: string })[]> {
  const { rows } = await sql<Deciders & { path: string }>`
    select path, approvers, allows_self as "allowSelf"
    from stepwell.deciders join stepwell.tasks on (tasks.run, tasks.id) = (deciders.run, task)
    where tasks.run = (select key from stepwell.runs where id = ${id}) and kind = 'approval'
      and ${tasks ? sql`task = any(${tasks}::bigint[])` : sql`true`}
    group by path, approvers, allows_self order by min(task)`.execute(db);
  return rows;
}

/** By the keys of these runs: who has replayed that run or one above it. */
export async function listReplayers(db: Db, runs: readonly string[]): Promise<Map<string, string[]>> {
  if (runs.length === 0) return new Map();
  // `offset 0` keeps each subquery a look into an index, since the planner overrates what a recursion gives.
  const { rows } = await sql<{ own: string; actors: string[] }>`
    with recursive line (own, key) as (
      select own, own from unnest(${runs}::uuid[]) as own
      union all
      select own, parent from line,
        lateral (select parent from stepwell.runs where runs.key = line.key and parent is not null offset 0) as above
    )
    select own, array_agg(distinct actor) as actors
    from line, lateral (select actor from stepwell.decisions where run = line.key and action = 'replay' offset 0) as replays
    group by own`.execute(db);
  return new Map(rows.map(({ own, actors }) => [own, actors]));
}
