// Stepwell keeps settings, prepared statements and locks in its sessions, so a pooler must not share those out.
import pg from 'pg';
import { StoreError } from '../connection/errors.ts';

async function backendOf(client: pg.ClientBase): Promise<number> {
  return (await client.query<{ pid: number }>('select pg_catalog.pg_backend_pid() as pid')).rows[0]?.pid ?? 0;
}

/** A pooler tells its client a process id of its own making. */
export async function isPooled(client: pg.ClientBase): Promise<boolean> {
  return (await backendOf(client)) !== Reflect.get(client, 'processID');
}

/** Refuses a pooler that gives one server's session to two clients, or two to one. It changes nothing there. */
export async function checkSessions(first: pg.ClientBase, config: pg.ClientConfig, where: string): Promise<void> {
  // A connection error also rejects the statement that meets it, but would end the process without a listener.
  const second = new pg.Client(config).on('error', () => {});
  await second.connect();
  const [own, other] = [new Set<number>(), new Set<number>()];
  try {
    for (const isOwn of [true, true, false, true, false, false])
      (isOwn ? own : other).add(await backendOf(isOwn ? first : second));
  } finally {
    await second.end();
  }
  if (own.size === 1 && other.size === 1 && new Set([...own, ...other]).size === 2) return;
  throw new StoreError(
    `The database at ${where} is behind a pooler that shares sessions out, as PgBouncer does in transaction mode, and Stepwell needs its own. ` +
      'Connect to Postgres directly, or give this database or user pool_mode = session.',
  );
}
