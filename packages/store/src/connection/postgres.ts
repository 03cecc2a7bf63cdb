import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { migrate } from '../migrations/migrate.ts';
import { CHANNEL, type Connection, createDb, type Database, TYPES } from './database.ts';
import { StoreError } from './errors.ts';
import { Statements } from './prepared.ts';

const CONNECTIONS = 7;
const CONNECT_TIMEOUT_MS = 5000;
const QUERY_TIMEOUT_MS = 60_000;
/** Postgres ends the transaction of a frozen or cut-off process after this, which frees the runs that it had locked. */
const IDLE_TRANSACTION_MS = 12_000;
const LISTEN_CHECK_MS = 2000;
/** Postgres's own compression would take a tenth of a fan-out's checkpoint. Not every build has lz4. */
const PREFER_LZ4 = `select set_config(name, 'lz4', false) from pg_settings
  where name = 'default_toast_compression' and 'lz4' = any(enumvals)`;

/** A broken connection also fails its next statement, which is where it is dealt with. */
const ignore = (): void => {};

/** Connects to a Postgres server and migrates it. `queues` is how many this process may take jobs from. */
export async function openPostgres(url: string, queues: number): Promise<Database> {
  if (!/^postgres(ql)?:\/\//.test(url)) throw new StoreError('The database URL must start with postgres://.');
  const config = {
    connectionString: url,
    application_name: 'stepwell',
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
  };
  const where = describeServer(config);
  const pool = createPool({ ...config, types: TYPES, max: CONNECTIONS }, `set jit = off; ${PREFER_LZ4}`);
  // Each queue that a worker takes from keeps one more connection, to listen on.
  const queuePool = createPool(
    { ...config, max: CONNECTIONS + queues },
    'set search_path = bullmq; set synchronous_commit = off',
  );
  const closing = new AbortController();
  const connections = new WeakMap<pg.PoolClient, Statements>();
  const connect = async (): Promise<Connection> => {
    const client = await pool.connect();
    const statements = connections.get(client) ?? new Statements(client);
    connections.set(client, statements);
    return { query: (text, values) => statements.query(text, values), release: client.release };
  };

  const database: Database = {
    db: createDb(connect, where),
    queuePool: queuePool as unknown as Database['queuePool'],
    isEmbedded: false,
    listen: (onMessage) => void keepListening(config, onMessage, closing.signal),
    async close() {
      closing.abort();
      await Promise.race([Promise.all([pool.end(), queuePool.end()]), sleep(CONNECT_TIMEOUT_MS, null, { ref: false })]);
    },
  };
  await migrate(database.db).catch(async (error) => {
    await database.close();
    throw error;
  });
  return database;
}

function describeServer(config: pg.ClientConfig): string {
  try {
    const { host, port } = new pg.Client(config);
    return `${host}:${port}`;
  } catch {
    throw new StoreError('The database URL is not valid; a password with special characters must be percent-encoded.');
  }
}

function createPool(config: pg.PoolConfig, settings: string): pg.Pool {
  const onConnect = async (client: pg.ClientBase): Promise<void> => {
    client.on('error', ignore);
    await client.query(`set idle_in_transaction_session_timeout = ${IDLE_TRANSACTION_MS}; ${settings}`);
  };
  return new pg.Pool({ ...config, onConnect }).on('error', ignore);
}

/** Repeating LISTEN is how a connection that died without a word is noticed. */
async function keepListening(
  config: pg.ClientConfig,
  onMessage: (message: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const pause = (): Promise<void> => sleep(LISTEN_CHECK_MS, undefined, { signal }).catch(ignore);
  while (!signal.aborted) {
    const client = new pg.Client({ ...config, query_timeout: CONNECT_TIMEOUT_MS });
    client.on('error', ignore).on('notification', ({ payload = '' }) => onMessage(payload));
    try {
      await client.connect();
      while (!signal.aborted) await client.query(`listen ${CHANNEL}`).then(pause);
    } catch {
      await pause();
    } finally {
      client.end().catch(ignore);
    }
  }
}
