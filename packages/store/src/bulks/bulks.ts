import { type RawBuilder, sql } from 'kysely';
import { allOf, withinPattern } from '../sql/conditions.ts';
import { names } from '../sql/rows.ts';
import { omit } from '../tables/columns.ts';
import { type BulkRow, type Db, TABLES } from '../tables/index.ts';

export type NewBulk = Pick<BulkRow, 'id' | 'action' | 'actor' | 'fingerprint' | 'request' | 'definition'>;

/** `reached` counts the entries before the first that has no outcome. */
export type BulkSummary = Omit<BulkRow, 'definition'> & { reached: number };

/** False where its id is taken. */
export async function addBulk(db: Db, bulk: NewBulk): Promise<boolean> {
  const added = db
    .insertInto('stepwell.bulks')
    .values(bulk)
    .onConflict((conflict) => conflict.doNothing());
  return (await added.returning('id').execute()).length > 0;
}

/** A limited caller sees a bulk action only if it reaches every workflow in it. */
async function selectBulks(db: Db, condition: RawBuilder<boolean>, within: string | undefined, limit: number) {
  const { rows } = await sql<BulkSummary>`
    select ${names(omit(TABLES.bulks, 'definition'))},
      coalesce((select min(position) - 1 from stepwell.bulk_entries where bulk = id and outcome is null), total) as reached
    from stepwell.bulks
    where ${condition} and not exists (select from unnest(workflows) as workflow where not ${withinPattern(within)})
    order by created_at desc, id desc limit ${limit}`.execute(db);
  return rows;
}

export async function findBulk(db: Db, id: string, within?: string): Promise<BulkSummary | undefined> {
  return (await selectBulks(db, sql`id = ${id}`, within, 1))[0];
}

export async function readBulkDefinition(db: Db, id: string): Promise<string> {
  const bulk = await db
    .selectFrom('stepwell.bulks')
    .select('definition')
    .where('id', '=', id)
    .executeTakeFirstOrThrow();
  return bulk.definition ?? 'null';
}

/** Newest first. `after` is the id of the last of the page before. */
export function listBulks(db: Db, within: string | undefined, limit: number, after?: string): Promise<BulkSummary[]> {
  const isAfter =
    after !== undefined && sql`(created_at, id) < (select created_at, id from stepwell.bulks where id = ${after})`;
  return selectBulks(db, allOf([isAfter]), within, limit);
}

/** Takes the round that has been due longest, or that of one bulk action. Nobody else takes it for `forMs`. */
export async function takeBulkRound(db: Db, forMs: number, id?: string): Promise<BulkRow | undefined> {
  const { rows } = await sql<BulkRow>`
    update stepwell.bulks set next_at = clock_timestamp() + ${forMs} * interval '1ms' where id = (
      select id from stepwell.bulks where ${allOf([id !== undefined && sql`id = ${id}`])} and status = 'running' and next_at <= now()
      order by next_at limit 1 for no key update skip locked
    ) returning *`.execute(db);
  return rows[0];
}

/** Sets the time of the next round, and completes the bulk action once no entry is left or under way. */
export async function endBulkRound(db: Db, id: string, inMs: number): Promise<void> {
  const isOver = sql`not exists (select from stepwell.bulk_entries where bulk = id and outcome is null)
    and not exists (select from stepwell.bulk_entries where bulk = id and is_under_way)`;
  await sql`
    update stepwell.bulks set next_at = clock_timestamp() + ${inMs} * interval '1ms',
      status = case when ${isOver} then 'completed' else status end, finished_at = case when ${isOver} then now() end
    where id = ${id} and status = 'running'`.execute(db);
}

/** Says whether it is running, and if so keeps it from being stopped until the transaction ends. */
export async function holdBulk(db: Db, id: string): Promise<boolean> {
  const running = db.selectFrom('stepwell.bulks').select('id').where('id', '=', id).where('status', '=', 'running');
  return (await running.forKeyShare().execute()).length > 0;
}

/** Waits for those who hold it. False where it had ended already. Call it inside a transaction. */
export async function stopBulk(db: Db, id: string, actor: string): Promise<boolean> {
  await db.selectFrom('stepwell.bulks').select('id').where('id', '=', id).forUpdate().execute();
  const stopped = db
    .updateTable('stepwell.bulks')
    .set({ status: 'stopped', stopped_by: actor, finished_at: sql`now()` });
  return (await stopped.where('id', '=', id).where('status', '=', 'running').returning('id').execute()).length > 0;
}
