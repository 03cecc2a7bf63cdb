// No process writes to a schema that it does not know. A connection checks the version once and holds a mark, and a
// migration ends every connection that has the mark, so no statement pays for a check.
import { sql } from 'kysely';
import { StoreError } from '../connection/errors.ts';
import type { Db } from '../tables/index.ts';

const [MIGRATING, MARK] = [sql`hashtext('stepwell.migrations')`, sql`hashtext('stepwell.sessions')`];

/** Up to this version a connection has no mark, and another name. */
const UNFENCED = { version: 13, application: 'stepwell' };
export const APPLICATION = 'stepwell engine';

/** Holds until the transaction ends. No connection gets its mark meanwhile. */
export async function lockMigrations(db: Db): Promise<void> {
  await sql`select pg_advisory_xact_lock(${MIGRATING})`.execute(db);
}

/** Waits for a migration that is under way, and then marks the connection if `isCurrent`. Says whether it did. */
export function markConnection(db: Db, isCurrent: (db: Db) => Promise<boolean>): Promise<boolean> {
  return db.transaction().execute(async (transaction) => {
    await sql`select pg_advisory_xact_lock_shared(${MIGRATING})`.execute(transaction);
    if (!(await isCurrent(transaction))) return false;
    await sql`select pg_advisory_lock_shared(${MARK}, 0)`.execute(transaction);
    return true;
  });
}

/** Call it under `lockMigrations`. It returns once those connections are gone. */
export async function endMarkedConnections(db: Db): Promise<void> {
  await sql`
    select pg_terminate_backend(pid) from pg_locks
    where locktype = 'advisory' and (classid, objid, objsubid) = (${MARK}::oid, 0, 2)
      and database = (select oid from pg_database where datname = current_database());
    select pg_advisory_xact_lock(${MARK}, 0)`.execute(db);
}

/**
 * A process that does not notice a migration would reconnect and go on, so none may be running. A URL can give connections
 * any name, and then only the heartbeats tell.
 */
export async function checkNoneUnfenced(db: Db, version: number): Promise<void> {
  if (version === 0 || version > UNFENCED.version) return;
  const { rows } = await sql<{ place: string }>`
    select coalesce(host(client_addr), 'an unknown address') as place from pg_stat_activity
    where datname = current_database() and application_name = ${UNFENCED.application}
      and application_name <> current_setting('application_name')
    union select host from stepwell.processes where heartbeat_at > now() - interval '5s'
    order by place`.execute(db);
  if (rows.length === 0) return;
  throw new StoreError(
    `An earlier Stepwell is still connected to this database, from ${rows.map(({ place }) => place).join(', ')}. ` +
      'It would go on writing after the migration, so nothing has been changed: stop all of its processes, and start again.',
  );
}
