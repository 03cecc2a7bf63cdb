import {
  checkContainerCount,
  checkLimit,
  countContainers,
  sizeOf,
  type Value,
  type ValueMap,
} from '@stepwell/expressions';
import type pg from 'pg';
import { invalidArguments } from '../action.ts';
import type { FileContext, PendingFiles } from '../files/files.ts';
import type { Setting } from './options.ts';
import type { Row } from './pipeline.ts';
import type { Session } from './session.ts';
import { fromColumn, type ReadFile, toParameter } from './values.ts';

/** No result takes this many times more room on the wire than as JSON, beside the description of its columns. */
const WIRE_FACTOR = 4;
const WIRE_ALLOWANCE = 256 * 1024;
/** About what a file's handle takes. */
const HANDLE_BYTES = 180;

export interface Statement {
  readonly text: string;
  readonly params: readonly Value[];
  readonly settings: readonly Setting[];
  readonly readFile: ReadFile;
  /** Takes the result's files. */
  readonly files: PendingFiles;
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
  session: Session,
  { text, params, settings, readFile, files }: Statement,
  context: FileContext,
): Promise<ValueMap> {
  const { limits, signal } = context;
  const { stream } = client.connection;
  let stop = (_reason: unknown): void => {};
  const stopped = new Promise<never>((_, reject) => {
    stop = reject;
  });
  const unlessStopped = <T>(work: Promise<T>): Promise<T> => Promise.race([stopped, work]);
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
    const { types, columns } = await unlessStopped(session.prepare(text, settings));
    checkColumns(columns.map(({ name }) => name));
    const values = params.map((value, index) => toParameter(value, readFile, types[index]));
    const rows: Value[] = [];
    let bytes = 0;
    let containers = 0;
    const toFile = (name: string) => (content: Buffer) => {
      bytes += content.length + HANDLE_BYTES;
      return files.add(content, { name });
    };
    const onRow = (texts: Row): void =>
      guarded(() => {
        const row: ValueMap = new Map(
          columns.map(({ name, dataTypeID }, index) => [
            name,
            fromColumn(texts[index] ?? null, dataTypeID, toFile(name)),
          ]),
        );
        bytes += sizeOf(row);
        checkLimit(limits, 'valueBytes', bytes, 'the result so far');
        containers += countContainers(row, limits);
        checkContainerCount(containers, () => Math.max(bytes, limits.valueBytes));
        rows.push(row);
      });
    const rowCount = await unlessStopped(session.execute(values, onRow));
    await unlessStopped(session.commit());
    return new Map<string, Value>().set('rows', rows).set('rowCount', rowCount ?? rows.length);
  };

  signal.addEventListener('abort', onAbort);
  stream.on('data', onData);
  return run().finally(() => {
    signal.removeEventListener('abort', onAbort);
    stream.off('data', onData);
  });
}
