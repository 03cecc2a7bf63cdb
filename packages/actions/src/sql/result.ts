import {
  checkContainerCount,
  checkLimit,
  countContainers,
  sizeOf,
  type Value,
  ValueError,
  type ValueMap,
} from '@stepwell/expressions';
import type { FileContext } from '../files/files.ts';
import { createRows } from '../rows/store.ts';
import { HANDLE_BYTES, type ToFile, withFiles } from '../rows/with-files.ts';
import type { Execution } from './execution.ts';
import { fromColumn } from './values.ts';

export type Form = 'list' | 'rows';
type Texts = readonly (string | null)[];

function toRow(texts: Texts, { fields }: Execution, toFile: ToFile): ValueMap {
  const row: ValueMap = new Map();
  for (const [at, { name, dataTypeID }] of fields.entries())
    row.set(
      name,
      fromColumn(texts[at] ?? null, dataTypeID, (bytes) => toFile(bytes, name)),
    );
  return row;
}

/** Stops at the row that takes the list past a limit. */
async function readList(execution: Execution, context: FileContext): Promise<Value[]> {
  const { limits } = context;
  let [bytes, containers] = [0, 0];
  const convert = (texts: Texts, toFile: ToFile): Value => {
    const row = toRow(texts, execution, (content, name) => {
      bytes += content.length + HANDLE_BYTES;
      return toFile(content, name);
    });
    bytes += sizeOf(row);
    try {
      checkLimit(limits, 'valueBytes', bytes, 'the result so far');
    } catch (error) {
      throw new ValueError(`${(error as Error).message}; "as: rows" takes a larger one`, 'limit');
    }
    containers += countContainers(row, limits);
    checkContainerCount(containers, () => Math.max(bytes, limits.valueBytes));
    return row;
  };
  const list: Value[] = [];
  for await (const row of withFiles(execution.rows, convert, context)) list.push(row);
  return list;
}

/** Reads the whole of a statement's result, and stores its files and its rows. */
export async function readResult(execution: Execution, form: Form, context: FileContext): Promise<ValueMap> {
  const convert = (texts: Texts, toFile: ToFile): Value => toRow(texts, execution, toFile);
  const rows = await (form === 'list'
    ? readList(execution, context)
    : createRows(withFiles(execution.rows, convert, context), context));
  const length = Array.isArray(rows) ? rows.length : (rows.get('length') as number);
  return new Map<string, Value>().set('rows', rows).set('rowCount', execution.rowCount ?? length);
}
