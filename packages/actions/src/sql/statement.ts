import {
  checkContainerCount,
  checkLimit,
  countContainers,
  filesIn,
  sizeOf,
  type Value,
  type ValueMap,
} from '@stepwell/expressions';
import pg from 'pg';
import type { ActionContext } from '../action.ts';
import { invalidArguments } from '../errors.ts';
import { type FileContext, PendingFiles, readWhole } from '../files/files.ts';
import { fromColumn, toParameter } from './values.ts';

/** No result takes this many times more room on the wire than as JSON, beside the description of its columns. */
const WIRE_FACTOR = 4;
const WIRE_ALLOWANCE = 256 * 1024;
/** About what a file's handle takes. */
const HANDLE_BYTES = 180;
const AS_TEXT = { getTypeParser: () => (text: string) => text };

/** Asks the server what each `$n` is and which columns come back, without running the statement. */
function describeStatement(client: pg.PoolClient, text: string): Promise<{ types: number[]; columns: string[] }> {
  return new Promise((resolve, reject) => {
    let [types, columns]: [number[], string[]] = [[], []];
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

/** Rejects as soon as the result is too large or `signal` aborts. The statement may then still be running. */
export async function runStatement(
  client: pg.PoolClient,
  text: string,
  params: readonly Value[],
  context: FileContext & Pick<ActionContext, 'stopClock'>,
): Promise<ValueMap> {
  const { limits, signal } = context;
  const { stream } = client.connection;
  let stop = (_reason: unknown): void => {};
  const stopped = new Promise<never>((_, reject) => {
    stop = reject;
  });
  const onAbort = (): void => stop(signal.reason);
  const guarded = (work: () => void): void => {
    try {
      work();
    } catch (error) {
      stream.pause();
      stop(error);
    }
  };
  // The driver holds a row until it is whole, so one huge row is noticed only here.
  let received = -WIRE_ALLOWANCE;
  const onData = ({ length }: Buffer): void => {
    received += length;
    guarded(() => checkLimit(limits, 'valueBytes', Math.floor(received / WIRE_FACTOR), 'the result so far'));
  };

  const run = async (): Promise<ValueMap> => {
    const { types, columns } = await describeStatement(client, text);
    checkColumns(columns);
    const given = params.flatMap(filesIn);
    const contents = await readWhole(given, "the size of the parameters' files", context);
    const byId = new Map(given.map(({ id }, at) => [id, contents[at] as Buffer]));
    signal.throwIfAborted();
    const values = params.map((value, index) => toParameter(value, ({ id }) => byId.get(id) as Buffer, types[index]));
    // The extended protocol takes one statement only.
    const config = { text, values, queryMode: 'extended', rowMode: 'array', types: AS_TEXT };
    const query = new pg.Query(config as pg.QueryConfig);
    const rows: Value[] = [];
    const files = new PendingFiles();
    let bytes = 0;
    let containers = 0;
    const toFile = (name: string) => (content: Buffer) => {
      bytes += content.length + HANDLE_BYTES;
      return files.add(content, { name });
    };
    query.on('row', (texts, result) =>
      guarded(() => {
        const row: ValueMap = new Map(
          result?.fields.map(({ name, dataTypeID }, index) => [
            name,
            fromColumn(texts[index], dataTypeID, toFile(name)),
          ]),
        );
        bytes += sizeOf(row);
        checkLimit(limits, 'valueBytes', bytes, 'the result so far');
        containers += countContainers(row, limits);
        checkContainerCount(containers, () => Math.max(bytes, limits.valueBytes));
        rows.push(row);
      }),
    );
    const { rowCount } = await new Promise<pg.ResultBuilder>((resolve, reject) =>
      client.query(query.on('end', resolve).on('error', reject)),
    );
    // The statement has committed, so a timeout from here on would have it run again.
    context.stopClock();
    await files.store(context);
    return new Map<string, Value>().set('rows', rows).set('rowCount', rowCount ?? rows.length);
  };

  signal.addEventListener('abort', onAbort);
  stream.on('data', onData);
  return Promise.race([stopped, run()]).finally(() => {
    signal.removeEventListener('abort', onAbort);
    stream.off('data', onData);
  });
}
