import { sql } from 'kysely';
import type { Db, GatheredEventRow, GatheringRow } from '../tables/index.ts';

type NewGathering = Omit<GatheringRow, 'id' | 'is_open' | 'count' | 'weight' | 'depth' | 'lineage'>;

/** Locks the open gathering of this trigger and key. It makes an empty one if there is none, or if a run has just taken it. */
export function openGathering(db: Db, gathering: NewGathering): Promise<GatheringRow> {
  return db
    .insertInto('stepwell.gatherings')
    .values(gathering)
    .onConflict((conflict) =>
      conflict
        .columns(['workflow', 'trigger', 'key_digest'])
        .where(sql<boolean>`is_open`)
        .doUpdateSet({ is_open: true }),
    )
    .returningAll()
    .executeTakeFirstOrThrow();
}

export async function updateGathering(db: Db, id: number, changes: Partial<Omit<GatheringRow, 'id'>>): Promise<void> {
  await db.updateTable('stepwell.gatherings').set(changes).where('id', '=', id).execute();
}

/** It replaces the event that has its position. */
export async function keepGatheredEvent(db: Db, event: GatheredEventRow): Promise<void> {
  await db
    .insertInto('stepwell.gathered_events')
    .values(event)
    .onConflict((conflict) =>
      conflict.columns(['gathering', 'position']).doUpdateSet(({ ref }) => ({
        data: ref('excluded.data'),
        ref: ref('excluded.ref'),
        sender: ref('excluded.sender'),
      })),
    )
    .execute();
}

function selectDue(db: Db) {
  const due = db.selectFrom('stepwell.gatherings').where('due_at', '<=', sql<Date>`now()`);
  return due.orderBy('due_at').orderBy('id');
}

export async function hasDueGatherings(db: Db): Promise<boolean> {
  return (await selectDue(db).select('id').limit(1).execute()).length > 0;
}

/** It passes over those to which an event is being added. */
export function lockDueGatherings(db: Db, limit: number): Promise<GatheringRow[]> {
  return selectDue(db).selectAll().limit(limit).forUpdate().skipLocked().execute();
}

/** Removes a locked gathering, and gives its events in order. */
export async function takeGathering(db: Db, id: number): Promise<GatheredEventRow[]> {
  await db.deleteFrom('stepwell.gatherings').where('id', '=', id).execute();
  const events = await db.deleteFrom('stepwell.gathered_events').where('gathering', '=', id).returningAll().execute();
  return events.sort((a, b) => a.position - b.position);
}

/** How many events wait, for each trigger that has any. */
export function countGathered(db: Db): Promise<Pick<GatheringRow, 'workflow' | 'trigger' | 'topic' | 'count'>[]> {
  return db
    .selectFrom('stepwell.gatherings')
    .select(['workflow', 'trigger', 'topic', sql<number>`sum(count)`.as('count')])
    .groupBy(['workflow', 'trigger', 'topic'])
    .orderBy('workflow')
    .orderBy('topic')
    .execute();
}
