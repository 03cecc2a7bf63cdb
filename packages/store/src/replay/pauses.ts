import type { Db, TaskRow } from '../tables/index.ts';

export type Pause = Pick<TaskRow, 'run' | 'id' | 'path' | 'item'> & { run_id: string; wait: string; started_at: Date };

/** The tasks at which a family's replay has paused, oldest first. */
export function listPauses(db: Db, root: string): Promise<Pause[]> {
  return db
    .selectFrom('stepwell.tasks as task')
    .innerJoin('stepwell.runs as owner', 'owner.key', 'task.run')
    .select(['task.run', 'task.id', 'task.path', 'task.item', 'task.wait', 'task.started_at', 'owner.id as run_id'])
    .where('task.root', '=', root)
    .where('task.kind', '=', 'pause')
    .orderBy('task.started_at')
    .orderBy('task.id')
    .$narrowType<{ wait: string; started_at: Date }>()
    .execute();
}

export async function waitsForLock(db: Db, root: string): Promise<boolean> {
  const waits = db.selectFrom('stepwell.tasks').select('id').where('root', '=', root).where('kind', '=', 'lock');
  return (await waits.limit(1).executeTakeFirst()) !== undefined;
}

/** The runs of a family that have tasks, and whether a worker has one of each run's or is about to take one. */
export function listRunsWithTasks(db: Db, root: string): Promise<{ run: string; is_busy: boolean }[]> {
  return db
    .selectFrom('stepwell.tasks')
    .select((is) => ['run', is.fn.agg<boolean>('bool_or', [is('state', '<>', 'waiting')]).as('is_busy')])
    .where('root', '=', root)
    .groupBy('run')
    .execute();
}
