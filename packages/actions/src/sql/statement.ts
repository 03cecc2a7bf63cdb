import { checkLimit, filesIn, type Value, type ValueMap } from '@stepwell/expressions';
import type pg from 'pg';
import type { ActionContext } from '../action.ts';
import { invalidArguments } from '../errors.ts';
import { type FileContext, readWhole } from '../files/files.ts';
import { keepResult } from '../rules/attempt.ts';
import { Execution } from './execution.ts';
import { type Form, readResult } from './result.ts';
import { toParameter } from './values.ts';

/** No row takes this many times more room on the wire than as JSON, beside the description of its columns. */
const WIRE_FACTOR = 4;
const WIRE_ALLOWANCE = 256 * 1024;

export interface Statement {
  readonly sql: string;
  readonly params: readonly Value[];
  readonly as: Form;
}

/** Asks the server what each `$n` is and which columns come back, if rows do, without running the statement. */
function describeStatement(client: pg.PoolClient, text: string): Promise<{ types: number[]; columns?: string[] }> {
  return new Promise((resolve, reject) => {
    let types: number[] = [];
    let columns: string[] | undefined;
    const listen = ({ dataTypeIDs }: { dataTypeIDs: number[] }): void => {
      types = dataTypeIDs;
    };
    const describe = {
      submit(connection: pg.Connection) {
        connection.once('parameterDescription', listen);
        connection.parse({ name: '', text, types: [] }, true);
        connection.describe({ type: 'S' }, true);
        connection.sync();
      },
      handleRowDescription({ fields }: { fields: pg.FieldDef[] }) {
        columns = fields.map(({ name }) => name);
      },
      handleError: reject,
      handleReadyForQuery: () => resolve({ types, columns }),
    };
    client.query(describe);
  });
}

/** A row is a map, so it could keep only one of two such columns. */
function checkColumns(columns: readonly string[]): void {
  const repeated = columns.find((name, at) => columns.indexOf(name) < at);
  if (repeated !== undefined)
    throw invalidArguments(
      `the statement gives more than one column named "${repeated}"; give each an alias, as in "b.id as b_id"`,
    );
}

/** Checks a statement and makes its parameters, without running it. */
export async function prepare(client: pg.PoolClient, statement: Statement, context: FileContext): Promise<Execution> {
  const { sql: text, params } = statement;
  const { types, columns } = await describeStatement(client, text);
  checkColumns(columns ?? []);
  const given = params.flatMap(filesIn);
  const contents = await readWhole(given, "the size of the parameters' files", context);
  const byId = new Map(given.map(({ id }, at) => [id, contents[at] as Buffer]));
  const values = params.map((value, index) => toParameter(value, ({ id }) => byId.get(id) as Buffer, types[index]));
  // A result that is only a count cannot be refused. COPY has no columns either, and ignores an early Sync.
  const commitsAtOnce = !columns && statement.as === 'list' && !/\bcopy\b/i.test(text);
  return new Execution(client, { text, values, commitsAtOnce });
}

/** The driver holds a row until it is whole, so one huge row is noticed only here. Gives what ends the watch. */
function watchRowSize({ connection }: pg.PoolClient, execution: Execution, { limits }: FileContext): () => void {
  let received = 0;
  const onRow = (): void => {
    received = 0;
  };
  const onData = ({ length }: Buffer): void => {
    if (execution.fields.length === 0) return;
    received += length;
    try {
      checkLimit(limits, 'valueBytes', Math.floor((received - WIRE_ALLOWANCE) / WIRE_FACTOR), 'one row so far');
    } catch (error) {
      connection.stream.pause();
      execution.rows.destroy(error as Error);
    }
  };
  connection.on('dataRow', onRow).stream.on('data', onData);
  return () => connection.off('dataRow', onRow).stream.off('data', onData);
}

/** Commits only once the result is stored and has passed every check that the attempt will make of it. */
export async function execute(
  client: pg.PoolClient,
  execution: Execution,
  form: Form,
  context: ActionContext,
): Promise<ValueMap> {
  const { secrets, limits, signal } = context;
  signal.throwIfAborted();
  client.query(execution);
  const result = await readResult(execution, form, context).finally(watchRowSize(client, execution, context));
  keepResult(result, secrets, limits);
  signal.throwIfAborted();
  await execution.commit();
  // The statement has committed, so a timeout from here on would have it run again.
  context.stopClock();
  return result;
}
