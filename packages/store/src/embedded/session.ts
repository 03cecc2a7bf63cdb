import { EventEmitter } from 'node:events';
import { Duplex } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { PGlite } from '@electric-sql/pglite';
import pg from 'pg';
import { Statements } from '../connection/prepared.ts';

/** Stands in for the driver's socket, so that values are written and read exactly as they are with a server. */
class Wire extends Duplex {
  constructor(private readonly pglite: PGlite) {
    super({ read() {} });
  }

  setNoDelay(): void {}

  connect(): void {
    process.nextTick(() => this.emit('connect'));
  }

  override _writev(writes: { chunk: Buffer }[], done: (error?: Error) => void): void {
    this.pglite.execProtocolRaw(Buffer.concat(writes.map(({ chunk }) => chunk))).then((reply) => {
      this.push(reply);
      done();
    }, done);
  }
}

/** PGlite is one session. This shares it out as if it were a pool, one statement or transaction at a time. */
export class Session {
  readonly #client: pg.Client;
  readonly #statements: Statements;
  readonly #leases = new Set<Lease>();
  #lastTurn: Promise<void> = Promise.resolve();
  #isSynchronous = true;
  statements = 0;

  private constructor(client: pg.Client) {
    this.#client = client;
    this.#statements = new Statements(client);
    // An error also fails the statement that met it.
    client.on('error', () => {});
    client.on('notification', (message) => {
      for (const lease of this.#leases) lease.emit('notification', message);
    });
  }

  /** `onError` hears of every error that Postgres reports, whoever sent the statement. */
  static async open(pglite: PGlite, onError: (error: pg.DatabaseError) => void): Promise<Session> {
    const client = new pg.Client({
      stream: () => new Wire(pglite),
      user: 'postgres',
      database: 'postgres',
      ssl: false,
    });
    client.connection.on('errorMessage', onError);
    await client.connect();
    await client.query('set search_path = bullmq');
    return new Session(client);
  }

  lease(options: LeaseOptions): Lease {
    const lease = new Lease(this, options);
    this.#leases.add(lease);
    return lease;
  }

  forget(lease: Lease): void {
    this.#leases.delete(lease);
  }

  /** Waits for the session, and gives the function that passes it on. */
  async takeTurn({ isSynchronous }: LeaseOptions): Promise<() => void> {
    const previous = this.#lastTurn;
    let passOn = (): void => {};
    this.#lastTurn = new Promise((resolve) => {
      passOn = resolve;
    });
    await previous;
    // PGlite answers in microtasks alone, which would starve timers and sockets.
    await nextTurn();
    if (isSynchronous !== this.#isSynchronous) {
      await this.#client.query(`set synchronous_commit = ${isSynchronous}`);
      this.#isSynchronous = isSynchronous;
    }
    return passOn;
  }

  query(...statement: Parameters<Statements['query']>): Promise<pg.QueryResult> {
    this.statements += 1;
    return this.#statements.query(...statement);
  }
}

interface LeaseOptions {
  /** Whether a commit waits for the disk. */
  readonly isSynchronous: boolean;
  readonly types?: pg.CustomTypesConfig;
}

/** Looks like a pooled connection, but holds the session only during a statement or a transaction. */
export class Lease extends EventEmitter {
  #passOn: (() => void) | undefined;

  constructor(
    private readonly session: Session,
    private readonly options: LeaseOptions,
  ) {
    super();
  }

  async query(text: string, values?: readonly unknown[]): Promise<pg.QueryResult> {
    const send = (): Promise<pg.QueryResult> => this.session.query(text, values as unknown[], this.options.types);
    if (this.#passOn) {
      try {
        return await send();
      } finally {
        if (/^(commit|rollback)$/i.test(text)) this.#endTransaction();
      }
    }
    const passOn = await this.session.takeTurn(this.options);
    if (/^begin$/i.test(text)) this.#passOn = passOn;
    try {
      return await send();
    } finally {
      if (this.#passOn !== passOn) passOn();
    }
  }

  release(): void {
    this.session.forget(this);
    // The turn is passed on whether or not this works, and it fails only if Postgres has stopped, which `onCrash` reports.
    if (this.#passOn) this.query('rollback').catch(() => {});
  }

  #endTransaction(): void {
    this.#passOn?.();
    this.#passOn = undefined;
  }
}
