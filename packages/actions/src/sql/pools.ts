import net from 'node:net';
import pg from 'pg';
import { ActionError } from '../errors.ts';
import { guardedLookup, refusalOf } from '../http/addresses.ts';
import type { Server } from './server.ts';

const CONNECTIONS = 8;
const IDLE_MS = 10_000;
const CONNECT_TIMEOUT_MS = 10_000;
const CANCEL_TIMEOUT_MS = 1500;
const CANCEL_REQUEST = 80_877_102;

/** A query that is under way gets its connection's error itself, and the pool replaces an idle connection that fails. */
const ignore = (): void => {};

/** One pool for each URL, for as long as it has a connection. */
export class Pools {
  readonly #pools = new Map<string, pg.Pool>();

  constructor(private readonly isRefused: (address: string) => boolean) {}

  async connect(server: Server): Promise<pg.PoolClient> {
    const refused = refusalOf(server.config.host, this.isRefused);
    if (refused) throw refused;
    const pool = this.#pools.get(server.written) ?? this.#open(server);
    return pool.connect().finally(() => this.#forgetIfEmpty(server, pool));
  }

  #open(server: Server): pg.Pool {
    const lookup = guardedLookup(this.isRefused);
    const stream = (): net.Socket => {
      const socket = new net.Socket();
      const connect = socket.connect.bind(socket);
      return Object.assign(socket, { connect: (port: number, host: string) => connect({ port, host, lookup }) });
    };
    // As a function, it keeps the driver from PGPASSWORD and ~/.pgpass.
    const password = (): string => {
      if (server.password) return server.password;
      throw sqlError('the server asks for a password, and the URL has none', '28P01', true);
    };
    // On the pool, the timeout would also limit the wait for a turn.
    class Client extends pg.Client {
      constructor() {
        super({ ...server.config, stream, password, keepAlive: true, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
        this.on('error', ignore);
        // The driver leaves the socket open when it gives up on signing in.
        this.connection.on('error', () => this.connection.stream.destroy());
      }

      /** PgBouncer refuses `options`, but takes DateStyle and keeps it for each client. The driver would add PGOPTIONS. */
      getStartupConf(): Record<string, string> {
        const { user, database, application_name, options } = server.config;
        return { user, database, application_name, ...(options && { options }), DateStyle: 'ISO' };
      }
    }
    const pool = new pg.Pool({ Client, max: CONNECTIONS, idleTimeoutMillis: IDLE_MS, allowExitOnIdle: true });
    pool.on('error', ignore).on('remove', () => this.#forgetIfEmpty(server, pool));
    this.#pools.set(server.written, pool);
    return pool;
  }

  #forgetIfEmpty({ written }: Server, pool: pg.Pool): void {
    if (pool.totalCount + pool.waitingCount === 0 && this.#pools.get(written) === pool) this.#pools.delete(written);
  }
}

export function sqlError(message: string, sqlState: string, isPermanent: boolean): ActionError {
  return new ActionError({ code: 'sql', message, isPermanent, detailsJson: JSON.stringify({ sqlState }) });
}

/** Closing a connection leaves its statement running. This asks the server, on a second one, to stop it. */
export function cancelStatement(client: pg.PoolClient): Promise<void> {
  const { processID, secretKey } = client as unknown as { processID: number; secretKey: number };
  const { remoteAddress: host, remotePort: port } = client.connection.stream as net.Socket;
  if (port === undefined) return Promise.resolve();
  const request = Buffer.alloc(16);
  for (const [index, word] of [16, CANCEL_REQUEST, processID, secretKey].entries())
    request.writeInt32BE(word, index * 4);
  return new Promise((resolve) => {
    const socket = net.connect({ host, port, signal: AbortSignal.timeout(CANCEL_TIMEOUT_MS) });
    socket
      .on('error', ignore)
      .on('close', () => resolve())
      .resume()
      .write(request);
  });
}
