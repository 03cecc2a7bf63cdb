import { Readable } from 'node:stream';
import pg from 'pg';
import { invalidArguments } from '../errors.ts';

const { prepareValue } = (pg as unknown as { utils: { prepareValue(value: unknown): unknown } }).utils;

/** Rows that may wait for their reader, beside those of the socket's last read. */
const WAITING_ROWS = 2;

/**
 * One run of a statement, as the driver's kind of query. Postgres commits at the protocol's Sync, so a statement whose
 * connection is closed before `commit` has no effect. Unlike BEGIN, that leaves VACUUM and a procedure's COMMIT working.
 */
export class Execution implements pg.Submittable {
  /** Postgres's texts for each row's columns. The server waits while they are not read. */
  readonly rows: Readable;
  fields: readonly pg.FieldDef[] = [];
  /** The rows that it has changed or given, where the server says so. */
  rowCount: number | undefined;
  /** The server's own error. */
  refusal: pg.DatabaseError | undefined;
  /** Whether the server has been told to commit. */
  isCommitting = false;
  #isSynced = false;
  readonly #connection: pg.Connection;
  readonly #ended: Promise<Error | undefined>;
  #end: (error?: Error) => void = () => {};

  /** With `commitsAtOnce`, the Sync goes with the statement, which saves a round trip. */
  constructor(
    client: pg.PoolClient,
    private readonly statement: { text: string; values: readonly unknown[]; commitsAtOnce: boolean },
  ) {
    this.#connection = client.connection;
    const read = (): void => void this.#connection.stream.resume();
    this.rows = new Readable({ objectMode: true, highWaterMark: WAITING_ROWS, read }).on('error', () => {});
    this.#ended = new Promise((resolve) => {
      this.#end = resolve;
    });
  }

  async commit(): Promise<void> {
    this.isCommitting = true;
    this.#sync();
    const error = await this.#ended;
    if (error) throw error;
  }

  #sync(): void {
    if (!this.#isSynced) this.#connection.sync();
    this.#isSynced = true;
  }

  // The driver calls the rest.

  submit(connection: pg.Connection): void {
    const { text, values, commitsAtOnce } = this.statement;
    const texts = values.map(prepareValue) as string[];
    connection.stream.cork();
    connection.parse({ name: '', text, types: [] }, true);
    connection.bind({ values: texts }, true);
    connection.describe({ type: 'P' }, true);
    connection.execute({}, true);
    this.isCommitting = commitsAtOnce;
    if (commitsAtOnce) this.#sync();
    else connection.flush();
    connection.stream.uncork();
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    this.fields = fields;
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    if (!this.rows.push(fields)) this.#connection.stream.pause();
  }

  handleCommandComplete({ text = '' }: { text?: string }): void {
    const count = /\d+$/.exec(text);
    this.rowCount = count ? Number(count[0]) : undefined;
    this.rows.push(null);
    this.#connection.stream.resume();
  }

  handleEmptyQuery(): void {
    this.handleCommandComplete({});
  }

  handleCopyInResponse(connection: { sendCopyFail(reason: string): void }): void {
    connection.sendCopyFail('sql.query has no data to send');
  }

  handleCopyData(): void {
    if (!this.rows.destroyed)
      this.rows.destroy(
        invalidArguments('what COPY sends cannot be read; write a SELECT, with "as: rows" if it is large'),
      );
  }

  handleError(error: Error): void {
    if (error instanceof pg.DatabaseError) {
      this.refusal = error;
      // The server has rolled back, and skips every message until a Sync.
      this.#sync();
      this.#connection.stream.resume();
    }
    this.rows.destroy(error);
    this.#end(error);
  }

  handleReadyForQuery(): void {
    this.#end();
  }
}
