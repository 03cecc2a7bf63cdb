import type { NewRun } from '../checkpoint/writes.ts';
import type { Db, Json } from '../tables/index.ts';

/** What a triggered run would have started with, had it not been rejected. */
export async function keepRejectedStart(db: Db, run: string, variables: Json): Promise<void> {
  await db.insertInto('stepwell.rejected_starts').values({ run, variables }).execute();
}

export async function takeRejectedStart(db: Db, run: string): Promise<Json | undefined> {
  const taken = db.deleteFrom('stepwell.rejected_starts').where('run', '=', run).returning('variables');
  return (await taken.executeTakeFirst())?.variables;
}

/** Makes a run that never started a new one, under the key that it has. */
export async function renewRun(db: Db, run: NewRun): Promise<void> {
  const { key, definition, depth, options, inputs, attributes, deadline_at } = run;
  await db
    .updateTable('stepwell.runs')
    .set({
      definition,
      depth,
      options,
      inputs,
      attributes,
      deadline_at,
      status: 'queued',
      error: null,
      finished_at: null,
    })
    .where('key', '=', key)
    .execute();
}
