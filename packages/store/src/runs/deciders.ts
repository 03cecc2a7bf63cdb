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

/** Who has replayed this run or one above it. */
export async function listReplayers(db: Db, run: string): Promise<string[]> {
  const { rows } = await sql<{ actor: string }>`
    with recursive line as (
      select key, parent from stepwell.runs where key = ${run}
      union all select runs.key, runs.parent from stepwell.runs join line on runs.key = line.parent
    )
    select distinct actor from stepwell.decisions join line on run = key where action = 'replay'`.execute(db);
  return rows.map(({ actor }) => actor);
}
