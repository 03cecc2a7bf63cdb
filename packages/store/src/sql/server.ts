// What is asked of the database as a whole.
import { sql } from 'kysely';
import { CHANNEL } from '../connection/database.ts';
import type { Db } from '../tables/index.ts';
import { Prepared } from './rows.ts';

export async function readClock(db: Db): Promise<Date> {
  const { rows } = await sql<{ now: Date }>`select clock_timestamp() as now`.execute(db);
  return rows[0]?.now as Date;
}

/** Holds until the transaction ends. Names share 256 locks, so that a large batch cannot fill Postgres's lock table. */
export async function lockNames(db: Db, names: readonly string[]): Promise<void> {
  await sql`
    select pg_advisory_xact_lock(hashtext('stepwell.names'), bucket)
    from (select distinct hashtext(unnest(${names}::text[])) & 255 as bucket order by bucket) as sorted`.execute(db);
}

const NOTIFY = new Prepared(sql`select count(pg_notify(${null}, message)) from unnest(${null}::text[]) as message`);

/** A message is at most 8,000 bytes. */
export async function notify(db: Db, messages: readonly string[]): Promise<void> {
  await NOTIFY.execute(db, [CHANNEL, messages]);
}

export async function readInstallationId(db: Db): Promise<string> {
  return (await db.selectFrom('stepwell.installation').select('id').executeTakeFirstOrThrow()).id;
}

export async function readSealKey(db: Db): Promise<string> {
  return (await db.selectFrom('stepwell.seal_key').select('key').executeTakeFirstOrThrow()).key;
}
