import { sql } from 'kysely';
import type { Db, EventRow } from '../tables/index.ts';
import { IN_FORCE } from '../workflows/layers.ts';

const BROKEN = sql`
  select path from stepwell.files where faults is not null and kind in ('workflow', 'events') and ${IN_FORCE}`;

/** The files in force whose faults may hide a trigger. */
export async function listBrokenFiles(db: Db): Promise<string[]> {
  return (await sql<{ path: string }>`${BROKEN}`.execute(db)).rows.map(({ path }) => path);
}

/** Keeps an event that has been dispatched until one of its `files` is mended. */
export async function holdEvent(db: Db, event: EventRow): Promise<void> {
  await db.insertInto('stepwell.held_events').values(event).execute();
}

/** Has the held events dispatched again whose files are no longer all broken. Call it under `lockEvents`. */
export async function releaseEvents(db: Db): Promise<void> {
  const columns = sql`at, kind, topic, once, depth, bytes, facts, source, files, heard`;
  await sql`
    with released as (delete from stepwell.held_events where not files <@ array(${BROKEN}) returning *)
    insert into stepwell.events (${columns}) select ${columns} from released order by at, id`.execute(db);
}

/** Drops held events that are a day old, and the counts of chains that have been still for as long. */
export async function dropOldEvents(db: Db): Promise<void> {
  const isOld = sql`at < now() - interval '1 day'`;
  await sql`
    with held as (delete from stepwell.held_events where ${isOld}) delete from stepwell.chains where ${isOld}
  `.execute(db);
}
