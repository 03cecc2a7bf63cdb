import { type Value, ValueError } from '@stepwell/expressions';
import type { ActionContext } from '../../action.ts';
import { invalidArguments, permanentError } from '../../errors.ts';
import { checkWellFormed } from '../../files/charset.ts';
import { toDisk } from '../../files/disk.ts';
import { createFile } from '../../files/files.ts';
import type { Bytes } from '../../files/store.ts';
import { checkFit, FORMATS, type Format, formatOf } from '../formats.ts';
import { WRITE_FORMATS, type WriteArguments } from './arguments.ts';
import { type Grid, layOut } from './grid.ts';
import { outgoingLines } from './outgoing.ts';
import { refusingSecrets } from './secrets.ts';

const CSV: Format[] = ['csv', 'tsv'];
const USES: Record<string, Format[]> = {
  columns: [...CSV, 'xlsx'],
  delimiter: CSV,
  bom: CSV,
  escapeFormulas: CSV,
  sheet: ['xlsx'],
};

async function* jsonLines(groups: AsyncIterable<string[]>): AsyncGenerator<Buffer> {
  for await (const lines of groups) if (lines.length > 0) yield Buffer.from(`${lines.join('\n')}\n`);
}

async function* csv(grid: Grid, args: WriteArguments): AsyncGenerator<Buffer> {
  const { toCsv } = await import('./csv.ts');
  yield Buffer.from((args.bom ? '\ufeff' : '') + checkWellFormed(toCsv([grid.columns], args, true), 'the header'));
  for await (const rows of grid.rows()) {
    const text = toCsv(
      rows.map(({ cells }) => cells),
      args,
    );
    if (!text.isWellFormed()) for (const { at, cells } of rows) checkWellFormed(toCsv([cells], args), `row ${at}`);
    yield Buffer.from(text);
  }
}

/** The bytes follow from the rows and the arguments alone. */
async function render(
  format: Format,
  args: WriteArguments,
  context: ActionContext,
): Promise<{ bytes: Bytes; rowCount: number }> {
  const lines = (): AsyncIterable<string[]> => outgoingLines(args, context);
  if (format === 'jsonl') return { bytes: jsonLines(lines()), rowCount: args.rows.length };
  const laidOut = await layOut(lines, args.columns);
  const grid = args.to ? laidOut : refusingSecrets(laidOut, context);
  const { rowCount } = grid;
  if (format === 'xlsx') return { bytes: (await import('./xlsx.ts')).toXlsx(grid, args.sheet, context), rowCount };
  return { bytes: csv(grid, { ...args, delimiter: args.delimiter ?? (format === 'tsv' ? '\t' : ',') }), rowCount };
}

export async function writeTable(workspace: string, args: WriteArguments, context: ActionContext): Promise<Value> {
  const { to, overwrite } = args;
  if (to && args.name) throw invalidArguments('"name" is for a result that is a file, and cannot go with "to"');
  const named = to ?? args.name;
  if (named && /\.gz$/i.test(named))
    throw invalidArguments(`the name ${named} ends in .gz, but the file would not be gzipped; leave that ending out`);
  const format = args.format ?? (named ? formatOf(WRITE_FORMATS, named) : 'csv');
  checkFit(args, format, USES);
  try {
    const { bytes, rowCount } = await render(format, args, context);
    const written = to
      ? await toDisk(workspace, { path: to, overwrite }, bytes, context)
      : await createFile(bytes, { name: named ?? `rows.${format}`, type: FORMATS[format].type }, context);
    return written.set('rowCount', rowCount).set('leftOut', args.rows.length - rowCount);
  } catch (error) {
    // The rows are over a limit, and would be so again.
    throw error instanceof ValueError ? permanentError(error.code, error.message) : error;
  }
}
