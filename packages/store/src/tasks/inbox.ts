// The tasks that wait for a person.
import { sql } from 'kysely';
import { allOf, matching, withinPattern } from '../sql/conditions.ts';
import type { Db, Json, TaskKey, TaskRow } from '../tables/index.ts';

export type Asked = Pick<
  TaskRow,
  'run' | 'id' | 'path' | 'item' | 'action' | 'wait' | 'due_at' | 'counted_at' | 'started_at' | 'held_by'
> & {
  readonly kind: 'approval' | 'pause';
  readonly run_id: string;
  readonly workflow: string;
  readonly options: Json;
  /** Both are null where anyone may decide. */
  readonly approvers: readonly string[] | null;
  readonly allows_self: boolean | null;
};

export interface AskedFilter {
  readonly run?: string;
  /** That run, and those below it. */
  readonly from?: { readonly key: string; readonly root: string };
  /** Ids of the run's branches. */
  readonly branches?: readonly number[];
  readonly within?: string;
  /** Leaves out what this person surely may not decide. `names` admit them, and so does their address in any case. */
  readonly person?: { readonly actor: string; readonly names: readonly string[] };
}

/** Oldest run first. Of a family's pauses only the oldest is listed, since only that one can be answered. */
export async function listAsked(
  db: Db,
  filter: AskedFilter,
  after: TaskKey | undefined,
  limit: number,
): Promise<Asked[]> {
  const { run, from, branches, within, person } = filter;
  const conditions = allOf([
    matching({ 'task.run': run, 'task.root': from?.root }),
    from &&
      from.key !== from.root &&
      sql`${from.key} in (
      with recursive line (key) as (select task.run union all select parent from stepwell.runs join line using (key))
      select key from line where key is not null)`,
    withinPattern(within, 'task.workflow'),
    branches && sql`item_id = any(${branches}::bigint[])`,
    after && sql`(task.run, task.id) > (${after.run}::uuid, ${after.id}::bigint)`,
    person &&
      sql`(approvers is null or approvers && ${person.names}::text[] or ${person.actor.includes('@')} and
        exists (select from unnest(approvers) as one where lower(one collate "C") = ${person.actor}))`,
    person &&
      sql`(allows_self is not false or not coalesce((options -> 'lineage' -> 'starters')::jsonb ? ${person.actor}, false))`,
  ]);
  const { rows } = await sql<Asked>`
    select task.run, task.id, task.kind, task.path, item, action, wait, due_at, counted_at, task.started_at, task.held_by,
      owner.id as run_id, owner.workflow, options::text, approvers, allows_self
    from stepwell.tasks as task
    join stepwell.runs as owner on owner.key = task.run
    left join stepwell.deciders on (deciders.run, deciders.task) = (task.run, task.id)
    where task.kind in ('approval', 'pause') and ${conditions}
      and (task.kind = 'approval' or not exists (
        select from stepwell.tasks as older
        where older.kind = 'pause' and older.root = task.root and (older.started_at, older.id) < (task.started_at, task.id)))
    order by task.run, task.id limit ${limit}`.execute(db);
  return rows;
}

/** The branches of a run that wait for an approval or a signal under one of these items' names. */
export function listWaitingBranches(db: Db, run: string, names: readonly string[]) {
  return db
    .selectFrom('stepwell.tasks')
    .select(['item_id', 'kind'])
    .where('run', '=', run)
    .where('kind', 'in', ['approval', 'signal'])
    .where(sql<boolean>`item = any(${names}::text[])`)
    .where('item_id', 'is not', null)
    .$narrowType<{ item_id: number; kind: 'approval' | 'signal' }>()
    .execute();
}
