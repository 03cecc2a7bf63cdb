import pg from 'pg';

const { prepareValue } = (pg as unknown as { utils: { prepareValue(value: unknown): unknown } }).utils;

export type Row = readonly (string | null)[];

export interface Description {
  /** Of `$1`, `$2` and so on. */
  readonly types: readonly number[];
  readonly columns: readonly pg.FieldDef[];
}

interface Question {
  resolve(tag: string): void;
  reject(error: Error): void;
  onRow?(row: Row): void;
}

/**
 * Statements on one connection with a single Sync message, at the very end. A pooler lends its connection to the server
 * until a Sync is answered, so they all run in one session, and need no transaction block to stay there.
 * The methods named `handle…` and `submit` are the driver's interface for a query.
 */
export class Pipeline {
  readonly #connection: pg.Connection;
  /** The server answers in the order of asking. */
  readonly #awaited: Question[] = [];
  #columns: readonly pg.FieldDef[] = [];
  #failure: Error | undefined;

  constructor(client: pg.PoolClient) {
    this.#connection = client.connection;
    client.query(this);
  }

  /** Prepares one statement for `execute`, without running it. */
  async describe(text: string): Promise<Description> {
    let types: readonly number[] = [];
    const onParameters = ({ dataTypeIDs }: { dataTypeIDs: number[] }): void => {
      types = dataTypeIDs;
    };
    const onNoData = (): void => this.handleRowDescription({ fields: [] });
    this.#connection.on('parameterDescription', onParameters).on('noData', onNoData);
    await this.#ask((connection) => {
      connection.parse({ name: '', text, types: [] }, true);
      connection.describe({ type: 'S' }, true);
      connection.flush();
    }).finally(() => this.#connection.off('parameterDescription', onParameters).off('noData', onNoData));
    return { types, columns: this.#columns };
  }

  /** Runs the statement that was prepared last, and gives its command tag, such as `INSERT 0 2`. */
  execute(values: readonly unknown[], onRow?: (row: Row) => void): Promise<string> {
    return this.#ask((connection) => {
      connection.bind({ values: values.map((value) => prepareValue(value) as string) }, true);
      connection.execute({}, true);
      connection.flush();
    }, onRow);
  }

  run(text: string, values: readonly unknown[] = [], onRow?: (row: Row) => void): Promise<string> {
    this.#connection.parse({ name: '', text, types: [] }, true);
    return this.execute(values, onRow);
  }

  /** Commits, and lets a pooler lend the session to another client. */
  sync(): Promise<string> {
    return this.#ask((connection) => connection.sync());
  }

  #ask(write: (connection: pg.Connection) => void, onRow?: (row: Row) => void): Promise<string> {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      this.#connection.stream.cork();
      process.nextTick(() => this.#connection.stream.uncork());
      write(this.#connection);
      this.#awaited.push({ resolve, reject, onRow });
    });
  }

  submit(): void {}

  handleRowDescription({ fields }: { fields: readonly pg.FieldDef[] }): void {
    this.#columns = fields;
    this.#awaited.shift()?.resolve('');
  }

  handleDataRow({ fields }: { fields: Row }): void {
    this.#awaited[0]?.onRow?.(fields);
  }

  handleCommandComplete({ text }: { text: string }): void {
    this.#awaited.shift()?.resolve(text);
  }

  handleEmptyQuery(): void {
    this.#awaited.shift()?.resolve('');
  }

  handleReadyForQuery(): void {
    this.#awaited.shift()?.resolve('');
  }

  handleCopyInResponse(connection: { sendCopyFail(reason: string): void }): void {
    connection.sendCopyFail('a step has no data to copy from');
  }

  handleCopyData(): void {}

  /** After an error the server ignores everything but a Sync. */
  handleError(error: Error): void {
    this.#failure ??= error;
    for (const { reject } of this.#awaited.splice(0)) reject(error);
  }
}
