import { checkLimit, type ValueMap } from '@stepwell/expressions';
import { type AsyncBuffer, parquetMetadataAsync, parquetScan, parquetSchema } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { checkFileSize, PendingFiles } from '../../../files/files.ts';
import { takeTurn } from '../../../turns.ts';
import { checkNamed } from '../columns.ts';
import { type Seekable, withSeekable } from '../seekable.ts';
import { asDamage, badTable, type Found, quoted, type Source } from '../source.ts';
import { converterFor, utf8, withoutLossyAnnotation } from './values.ts';

/** A flat column is decoded so many rows at a time. A nested one has to be decoded for its whole row group. */
const WINDOW_ROWS = 65_536;
const GROUP_CELLS = 8192;

async function* readFile(source: Source, seekable: Seekable): AsyncGenerator<Found[]> {
  const { args, context } = source;
  // Each window asks for the same compressed columns again.
  const slices = new Map<string, Promise<ArrayBuffer>>();
  const file: AsyncBuffer = {
    byteLength: seekable.size,
    slice(start, end = seekable.size) {
      const slice = slices.get(`${start}-${end}`) ?? seekable.read(start, end).then(({ buffer }) => buffer);
      slices.set(`${start}-${end}`, slice);
      return slice;
    },
  };
  const metadata = await parquetMetadataAsync(file, { geoparquet: false });
  checkLimit(context.limits, 'rowCount', Number(metadata.num_rows), 'the number of its rows');
  for (const { total_byte_size } of metadata.row_groups)
    checkFileSize(context.limits, Number(total_byte_size), 'one of its row groups');

  let pending = new PendingFiles();
  const columns = parquetSchema(metadata).children.map((node) => {
    const { name, repetition_type } = node.element;
    const convert = converterFor(node, {
      bytes: args.columns?.has(name) ? utf8 : (bytes) => pending.add(bytes, { name }),
      refuse(what) {
        throw badTable(source, `its column ${quoted(name)} has ${what}, which cannot be read`);
      },
    });
    return { name, convert, isFlat: node.children.length === 0 && repetition_type !== 'REPEATED' };
  });
  const names = columns.map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated !== undefined) throw badTable(source, `two of its columns are named ${quoted(repeated)}`);
  checkNamed(source, names);

  const scan = await parquetScan({
    ...{ file, compressors, utf8: false, useOffsetIndex: false },
    metadata: { ...metadata, schema: metadata.schema.map(withoutLossyAnnotation) },
    parsers: { stringFromBytes: (bytes) => bytes && utf8(bytes), timestampFromNanoseconds: (nanos) => nanos },
  });
  const groupRows = Math.ceil(GROUP_CELLS / columns.length);
  for (const range of scan.ranges) {
    slices.clear();
    for (let rowStart = range.rowStart; rowStart < range.rowEnd; rowStart += WINDOW_ROWS) {
      const rowEnd = Math.min(rowStart + WINDOW_ROWS, range.rowEnd);
      const data: ArrayLike<unknown>[] = [];
      for (const { name: column, isFlat } of columns) {
        // The scan keeps the range that it has read last.
        if (!isFlat) await scan.readColumn({ column, ...range });
        const cells = await scan.readColumn({ column, rowStart, rowEnd });
        if (cells.length !== rowEnd - rowStart) throw new Error(`its column ${column} lacks rows`);
        data.push(cells);
        await takeTurn();
      }
      for (let first = rowStart; first < rowEnd; first += groupRows) {
        const rows = Array.from({ length: Math.min(groupRows, rowEnd - first) }, (_, offset) => {
          const value: ValueMap = new Map();
          for (const [index, { name, convert }] of columns.entries())
            value.set(name, convert(data[index]?.[first - rowStart + offset]));
          return { at: first + offset + 1, value };
        });
        await pending.store(context);
        pending = new PendingFiles();
        yield rows;
      }
    }
  }
}

export async function* readParquet(source: Source): AsyncGenerator<Found[]> {
  try {
    yield* withSeekable(source, (file) => readFile(source, file));
  } catch (error) {
    throw asDamage(source, 'Parquet', error);
  }
}
