import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { CHANNEL, type Connection, createDb, type Database, TYPES } from '../connection/database.ts';
import { Superseded } from '../connection/errors.ts';
import { Statements } from '../connection/prepared.ts';
import { APPLICATION, markConnection } from '../migrations/fence.ts';
import { migrate, readVersion, SCHEMA_VERSION } from '../migrations/migrate.ts';
import { readAddress } from './address.ts';
import { checkSessions, isPooled } from './pooler.ts';
import { FOR_JOBS, FOR_RECORDS } from './settings.ts';

const CONNECTIONS = 7;
const CONNECT_TIMEOUT_MS = 5000;
const QUERY_TIMEOUT_MS = 60_000;
/** A migration takes as long as its tables are large, and a process that starts meanwhile waits for it. */
const MIGRATION_TIMEOUT_MS = 24 * 60 * 60_000;
const LISTEN_CHECK_MS = 2000;

/** A broken connection also fails its next statement, which is where it is dealt with. */
const ignore = (): void => {};

/** Connects to a Postgres server and migrates it. `queues` is how many this process may take jobs from. */
export async function openPostgres(url: string, queues: number): Promise<Database> {
  const { connectionString, where } = readAddress(url);
  const config = {
    connectionString,
    application_name: APPLICATION,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
  };
  let isOpen = false;
  let supersede = (_: Superseded): void => {};
  /** Connections that found an older schema. They run the migration, and are closed on release. */
  const unmarked = new WeakSet<pg.ClientBase>();
  const pool = createPool({ ...config, types: TYPES, max: CONNECTIONS }, async (client) => {
    if (!isOpen && (await isPooled(client))) await checkSessions(client, config, where);
    await client.query(FOR_RECORDS);
    const db = createDb(
      async () => ({ query: queryOf(client, isOpen ? QUERY_TIMEOUT_MS : MIGRATION_TIMEOUT_MS), release: ignore }),
      where,
    );
    const isMarked = await markConnection(db, async (locked) => (await readVersion(locked)) === SCHEMA_VERSION).catch(
      (error) => {
        if (error instanceof Superseded) supersede(error);
        throw error;
      },
    );
    if (isMarked) return;
    if (isOpen) throw new Error('its schema has gone back to an older version, which Stepwell migrates when it starts');
    unmarked.add(client);
  });
  // Each queue that a worker takes from keeps one more connection, to listen on.
  const queuePool = createPool({ ...config, max: CONNECTIONS + queues }, (client) => client.query(FOR_JOBS));
  const closing = new AbortController();
  const connections = new WeakMap<pg.PoolClient, Statements>();
  const connectWith =
    (from: pg.Pool, queryFor: (client: pg.PoolClient) => Connection['query']) => async (): Promise<Connection> => {
      const client = await from.connect();
      return { query: queryFor(client), release: (destroy) => client.release(destroy || unmarked.has(client)) };
    };
  const keepingStatements = (client: pg.PoolClient): Connection['query'] => {
    const statements = connections.get(client) ?? new Statements(client);
    connections.set(client, statements);
    return (text, values) => statements.query(text, values);
  };

  const database: Database = {
    db: createDb(connectWith(pool, keepingStatements), where),
    jobsDb: createDb(connectWith(queuePool, keepingStatements), where),
    queuePool: queuePool as unknown as Database['queuePool'],
    isEmbedded: false,
    superseded: new Promise((resolve) => {
      supersede = resolve;
    }),
    listen: (onMessage) => void keepListening(config, onMessage, closing.signal),
    async close() {
      closing.abort();
      await Promise.race([Promise.all([pool.end(), queuePool.end()]), sleep(CONNECT_TIMEOUT_MS, null, { ref: false })]);
    },
  };
  const connectToMigrate = connectWith(pool, (client) => queryOf(client, MIGRATION_TIMEOUT_MS));
  await migrate(createDb(connectToMigrate, where), true).catch(async (error) => {
    await database.close();
    throw error;
  });
  isOpen = true;
  return database;
}

function queryOf(client: pg.ClientBase, timeoutMs: number): Connection['query'] {
  return (text, values) => client.query({ text, values, query_timeout: timeoutMs } as pg.QueryConfig);
}

function createPool(config: pg.PoolConfig, prepare: (client: pg.ClientBase) => Promise<unknown>): pg.Pool {
  const onConnect = async (client: pg.ClientBase): Promise<void> => void (await prepare(client.on('error', ignore)));
  return new pg.Pool({ ...config, onConnect }).on('error', ignore);
}

/** LISTEN is repeated so that a connection which died silently is noticed and replaced. */
async function keepListening(
  config: pg.ClientConfig,
  onMessage: (message: string) => void,
  signal: AbortSignal,
): Promise<void> {
  // The sleep rejects only when the signal aborts, which ends the loops too.
  const pause = (): Promise<void> => sleep(LISTEN_CHECK_MS, undefined, { signal }).catch(ignore);
  while (!signal.aborted) {
    const client = new pg.Client({ ...config, query_timeout: CONNECT_TIMEOUT_MS });
    client.on('error', ignore).on('notification', ({ payload = '' }) => onMessage(payload));
    try {
      await client.connect();
      while (!signal.aborted) await client.query(`listen ${CHANNEL}`).then(pause);
    } catch {
      // Any failure here only delays notices, since a poll stands behind each. The pool reports an outage.
      await pause();
    } finally {
      // The connection may be dead already, so its end is neither awaited nor reported.
      client.end().catch(ignore);
    }
  }
}
