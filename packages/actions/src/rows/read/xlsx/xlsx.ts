import { withSuggestion } from '@stepwell/expressions';
import { listed } from '../../formats.ts';
import { findHeader } from '../header.ts';
import { isEmpty } from '../line.ts';
import { toRows } from '../lines.ts';
import { type Seekable, withSeekable } from '../seekable.ts';
import { asDamage, badTable, type Found, quoted, type Source } from '../source.ts';
import { fillMerges, parseMerge } from './merges.ts';
import { openParts } from './parts.ts';
import { readSheet } from './sheet.ts';
import { openWorkbook, type Sheet, type Workbook } from './workbook.ts';

const SAMPLE_ROWS = 50;

/** The most cells that one of its first rows has. Notes have one, and a table usually more. */
async function widthOf(source: Source, workbook: Workbook, sheet: Sheet): Promise<number> {
  let [width, count] = [0, 0];
  for await (const lines of readSheet(source, workbook, sheet, { isSample: true })) {
    for (const { cells } of lines) width = Math.max(width, cells.filter((cell) => !isEmpty(cell)).length);
    count += lines.length;
    if (width > 1 || count >= SAMPLE_ROWS) break;
  }
  return width;
}

async function chooseSheet(source: Source, workbook: Workbook): Promise<Sheet> {
  const { sheet: wanted } = source.args;
  const names = workbook.sheets.map(({ name }) => name);
  const choices = `"sheet" can be ${listed(names.map(quoted))}`;
  if (wanted !== undefined) {
    const named = workbook.sheets.find(({ name }) => name === wanted);
    if (named) return named;
    throw badTable(source, withSuggestion(`it has no sheet ${quoted(wanted)}; ${choices}`, wanted, names));
  }
  const shown = workbook.sheets.filter(({ isHidden }) => !isHidden);
  if (!shown[0]) throw new Error('it shows no sheet');
  const used: { sheet: Sheet; width: number }[] = [];
  for (const sheet of shown.length > 1 ? shown : []) {
    const width = await widthOf(source, workbook, sheet);
    if (width > 0) used.push({ sheet, width });
  }
  const [first, ...others] = used;
  if (!first || others.length === 0) return first?.sheet ?? shown[0];
  if (first.width === 1 || others.some(({ width }) => width > 1))
    throw badTable(source, `more than one of its sheets could be the table; ${choices}`);
  source.context.log(`${source.name}: only its sheet ${quoted(first.sheet.name)} is read`, 'note');
  return first.sheet;
}

async function* readWorkbook(source: Source, file: Seekable): AsyncGenerator<Found[]> {
  const { merged } = source.args;
  const workbook = await openWorkbook(await openParts(source, file));
  const sheet = await chooseSheet(source, workbook);
  // A short sheet has been read to its end before its header is known, so only the range that reaches lowest is kept.
  let lowest = { range: '', bottom: 0 };
  const onMerge = (range: string): void => {
    const { bottom } = parseMerge(range);
    if (bottom > lowest.bottom) lowest = { range, bottom };
  };
  const table = await findHeader(source, readSheet(source, workbook, sheet, merged ? {} : { onMerge }), 'row');
  const body = merged === 'each' ? fillMerges(table.body, workbook, sheet) : table.body;
  yield* toRows(source, { ...table, body });
  if (lowest.bottom <= (table.header?.at ?? 0)) return;
  const remedy = 'set "merged" to each if their value counts for each of them, or to first if it counts once';
  throw badTable(source, `the cells ${lowest.range} are merged; ${remedy}`);
}

export async function* readXlsx(source: Source): AsyncGenerator<Found[]> {
  try {
    yield* withSeekable(source, (file) => readWorkbook(source, file));
  } catch (error) {
    throw asDamage(source, 'an xlsx workbook', error);
  }
}
