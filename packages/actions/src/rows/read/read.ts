import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { type Value, ValueError } from '@stepwell/expressions';
import type { ActionContext } from '../../action.ts';
import { permanentError } from '../../errors.ts';
import { checkCharset } from '../../files/charset.ts';
import { fromDisk } from '../../files/disk.ts';
import { readMediaType } from '../../files/media-type.ts';
import { checkFit, type Format, formatOf } from '../formats.ts';
import { storeLines } from '../store.ts';
import { READ_FORMATS, type ReadArguments } from './arguments.ts';
import { withTypes } from './columns.ts';
import { encodeRows } from './encoding.ts';
import { badTable, type Found, openSource, type Source } from './source.ts';

const READERS: Record<Format, (source: Source) => Promise<AsyncIterable<Found[]>>> = {
  csv: async (source) => (await import('./csv/csv.ts')).readCsv(source, ','),
  tsv: async (source) => (await import('./csv/csv.ts')).readCsv(source, '\t'),
  jsonl: async (source) => (await import('./json.ts')).readJsonLines(source),
  json: async (source) => (await import('./json.ts')).readJsonArray(source),
  xlsx: async (source) => (await import('./xlsx/xlsx.ts')).readXlsx(source),
  parquet: async (source) => (await import('./parquet/parquet.ts')).readParquet(source),
};

const CSV: Format[] = ['csv', 'tsv'];
const WITH_HEADER: Format[] = [...CSV, 'xlsx'];
const USES: Record<string, Format[]> = {
  ...{ header: WITH_HEADER, names: WITH_HEADER, skip: WITH_HEADER, footer: WITH_HEADER, repeatedHeader: WITH_HEADER },
  ...{ delimiter: CSV, quotes: CSV, ragged: CSV, escapeFormulas: CSV, sheet: ['xlsx'], merged: ['xlsx'] },
  secondTable: WITH_HEADER,
  charset: [...CSV, 'jsonl', 'json'],
};

/** How the files that are not text begin. */
const SIGNATURES: readonly [start: string, format: Format | undefined, advice: string][] = [
  ['PK\x03\x04', 'xlsx', 'it is a zip archive; if that is a workbook, set "format" to xlsx'],
  ['PAR1\x15', 'parquet', 'it is a Parquet file; set "format" to parquet'],
  ['\xd0\xcf\x11\xe0', undefined, 'it is an old .xls workbook, or has a password; save it as xlsx without one'],
];

async function storeRows(file: Omit<Source, 'start'>, type?: string): Promise<Value> {
  const { name, args, context } = file;
  const { essence, charset } = readMediaType(type);
  const format = args.format ?? formatOf(READ_FORMATS, name.replace(/\.gz$/i, ''), essence);
  checkFit(args, format, USES);
  const source = await openSource({
    ...file,
    args: { ...args, charset: args.charset ? checkCharset(args.charset) : charset },
  });
  const start = source.start.toString('latin1', 0, 8);
  for (const [signature, own, advice] of SIGNATURES)
    if (start.startsWith(signature) && own !== format) throw badTable(source, advice);
  const read = await READERS[format](source);
  const groups = args.columns
    ? withTypes(source, read, format === 'xlsx' || format === 'parquet' ? 'row' : 'line')
    : read;
  return storeLines(encodeRows(groups, context), context);
}

export async function readTable(workspace: string, args: ReadArguments, context: ActionContext): Promise<Value> {
  const { from } = args;
  const name = typeof from === 'string' ? from : from.name;
  const read = (bytes: Readable, path?: string, type?: string): Promise<Value> =>
    storeRows({ name, path, bytes, args, context }, type).finally(() => bytes.destroy());
  try {
    if (typeof from === 'string')
      return await fromDisk(workspace, from, context, (path) =>
        read(
          createReadStream(path).on('error', () => {}),
          path,
        ),
      );
    context.secrets.results.expectAny();
    return await read(
      Readable.from(context.files.read(from, context.signal), { objectMode: false }),
      undefined,
      from.type,
    );
  } catch (error) {
    // The file is over a limit, and would be so again.
    throw error instanceof ValueError ? permanentError(error.code, `${name}: ${error.message}`) : error;
  }
}
