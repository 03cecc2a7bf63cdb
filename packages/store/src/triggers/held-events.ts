import { sql } from 'kysely';
import { names } from '../sql/rows.ts';
import { omit } from '../tables/columns.ts';
import { type Db, type EventRow, TABLES } from '../tables/index.ts';
import { IN_FORCE } from '../workflows/layers.ts';

function selectBroken(db: Db) {
  const faulty = db.selectFrom('stepwell.files').select('path').where('faults', 'is not', null);
  return faulty.where('kind', 'in', ['workflow', 'events']).where(IN_FORCE);
}

/** The files in force whose faults may hide a trigger. */
export async function listBrokenFiles(db: Db): Promise<string[]> {
  return (await selectBroken(db).execute()).map(({ path }) => path);
}

/** Keeps an event that has been dispatched until one of its `files` is mended. */
export async function holdEvent(db: Db, event: EventRow): Promise<void> {
  await db.insertInto('stepwell.held_events').values(event).execute();
}

/** Queues a held event for dispatch again once one of its files has been mended. Call it under `lockEvents`. */
export async function releaseEvents(db: Db): Promise<void> {
  const columns = names(omit(TABLES.events, 'id'));
  await sql`
    with released as (delete from stepwell.held_events where not files <@ array${selectBroken(db)} returning *)
    insert into stepwell.events (${columns}) select ${columns} from released order by at, id`.execute(db);
}

/** Drops held events that are a day old, and the counts of chains that have been still for as long. */
export async function dropOldEvents(db: Db): Promise<void> {
  const isOld = sql`at < now() - interval '1 day'`;
  await sql`
    with held as (delete from stepwell.held_events where ${isOld}) delete from stepwell.chains where ${isOld}
  `.execute(db);
}
