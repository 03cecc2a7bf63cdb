// Which line names the columns. A line is passed over as a title, or taken for the header, only where the lines around it
// leave little doubt: a wrong guess would lose a row.
import { isNumber, type Value } from '@stepwell/expressions';
import { filled, isApart, isEmpty, type Line, type Table } from './line.ts';
import { badTable, peek, quoted, type Source } from './source.ts';

const SAMPLE_LINES = 50;

/** A number, a date or an email address, which a column's name seldom is. */
const DATA = /^(?:[-+]?\d[\d.,:/TZ+ -]{0,40}|[^\s@]{1,64}@[^\s@.]{1,64}\.\S{1,200})$/;
/** What people type where they have no value. */
const NO_VALUE = /^([-–—?.]+|\\N|#N\/A|unknown|tbd)$/i;
const NULL = /^(n\/?a|nan|null|none)$/i;
/** What a failed download leaves: a web page, or an error in JSON. */
const OTHER_FORMAT = /^\s*(<!doctype |<html|<\?xml |\[?\{\s*")/i;
export const isData = (cell: Value = null): boolean =>
  typeof cell === 'string' ? DATA.test(cell.trim()) : isNumber(cell);
export const isYear = (cell: Value = null): boolean => /^(19|20)\d\d(-\d\d)?$/.test(String(cell));
export const isPlaceholder = (cell: Value): boolean => [NO_VALUE, NULL].some((one) => one.test(String(cell).trim()));
export const isComment = (line: Line): boolean => /^# ./.test(String(line.cells[0]));

/** In how many columns this line has words, and the lines below have nothing but data. */
function contrasts({ cells }: Line, below: readonly Line[]): number {
  return cells.filter((cell, index) => {
    const column = below.map((line) => line.cells[index]).filter((one) => !isEmpty(one));
    return !isEmpty(cell) && !isData(cell) && column.length > 0 && column.every(isData);
  }).length;
}

/** Whether the lines above the header can be passed over. */
function areTitles(above: readonly Line[], header: Line, below: readonly Line[], unit: Table['unit']): boolean {
  const mayBeRow = (line: Line): boolean =>
    filled(line).length === filled(header).length || /^\d+$/.test(String(filled(line)[0]));
  if (above.some(mayBeRow) || !below.some((line) => filled(line).length > 1)) return false;
  const isSetOff = isApart(above.at(-1) as Line, header, unit) || above.every(isComment);
  return contrasts(header, below) > 0 || (isSetOff && header.cells.every((cell) => !isData(cell) || isYear(cell)));
}

/** Whether the line under the header may be the real header, or hold the columns' units. */
function isSecondHeader(header: Line, [next, ...rest]: readonly Line[], unit: Table['unit']): boolean {
  if (!next || filled(next).some((cell) => /\d/.test(String(cell)) || NULL.test(String(cell)))) return false;
  // Dashes alone are a rule under the header, or the units of columns that have none.
  if (filled(next).every((cell) => /^[-–—]+$/.test(String(cell).trim()))) return contrasts(next, rest) > 0;
  const words = { ...next, cells: next.cells.map((cell) => (NO_VALUE.test(String(cell).trim()) ? null : cell)) };
  const count = contrasts(words, rest);
  const isUnits = count === filled(words).length && count < filled(header).length;
  // A title such as "Exported by, Eva" can be as wide as a narrow table.
  return count > 1 || (count > 0 && (isUnits || filled(header).length <= 2 || isApart(header, next, unit)));
}

/** A cell of the header that is like the data under it. */
function cellLikeData(header: Line, next: Line | undefined, unit: Table['unit']): Value | undefined {
  return header.cells.find((cell, index) => {
    const under = next?.cells[index];
    if (!isData(cell) || (isYear(cell) && !isYear(under))) return false;
    return !next || isData(under) || isApart(header, next, unit);
  });
}

function guessHeader(source: Source, sample: readonly Line[], unit: Table['unit']): Line | undefined {
  const { columns, skip, names: given } = source.args;
  // A title has one cell, above a table that has more.
  const wide = sample.findIndex((line) => filled(line).length > 1 && !isComment(line));
  const titles = Math.max(0, wide < 0 ? sample.findIndex((line) => !isComment(line)) : wide);
  const [[top], [header, ...others]] = [sample, sample.slice(titles)];
  if (!top || !header) return undefined;
  const below = others.slice(skip);
  const show = (line: Line): string => `${unit} ${line.at} (${quoted(filled(line).join(', '))})`;
  const names = header.cells.map((cell) => String(cell).trim());
  const isNamed =
    columns !== undefined && columns.size > 0 && [...columns.keys()].every((name) => names.includes(name));

  if (OTHER_FORMAT.test(String(top.cells[0])))
    throw badTable(
      source,
      `${show(top)} looks like HTML, XML or JSON; if it is the header, give its number as "header"`,
    );
  if (!isNamed && titles > 0 && !areTitles(sample.slice(0, titles), header, below, unit))
    throw badTable(source, `the header could be ${show(top)} or ${show(header)}; give its number as "header"`);
  if (!isNamed && skip === undefined && isSecondHeader(header, below, unit)) {
    const remedy = `give its number as "header", and set "skip" to 1 if the ${unit} under that is not data`;
    throw badTable(source, `the header could be ${show(header)} or ${show(below[0] as Line)}; ${remedy}`);
  }
  const cell = isNamed || contrasts(header, below) > 0 ? undefined : cellLikeData(header, below[0], unit);
  if (cell !== undefined) {
    const remedy = `give the header's number as "header", or set that to false and give "names"`;
    throw badTable(source, `${unit} ${header.at} has ${quoted(cell)}, so it may be data and not the header; ${remedy}`);
  }
  // A list of names is as often meant for a file without a header.
  if (Array.isArray(given) && contrasts(header, below) === 0 && !given.some((name) => names.includes(name))) {
    const remedy = `set "header" to ${header.at} if "names" replaces it, or to false if it is data`;
    throw badTable(source, `${show(header)} could be the header or data; ${remedy}`);
  }
  if (titles > 0)
    source.context.log(
      `${source.name}: the header is ${unit} ${header.at}, below the title ${quoted(filled(top)[0])}`,
      'note',
    );
  return header;
}

/** `groups` has the lines that are not empty. */
export async function findHeader(source: Source, groups: AsyncIterable<Line[]>, unit: Table['unit']): Promise<Table> {
  const { header: stated } = source.args;
  if (stated === false) return { unit, titles: [], body: groups };
  let unread: Line[] = [];
  async function* from(all: AsyncIterable<Line[]>, first: number): AsyncGenerator<Line[]> {
    for await (const lines of all) {
      if (stated && (lines[0]?.at ?? stated) < stated)
        unread = unread.concat(lines.filter(({ at }) => at < stated)).slice(-SAMPLE_LINES);
      const kept = (lines[0]?.at ?? first) >= first ? lines : lines.filter(({ at }) => at >= first);
      if (kept.length > 0) yield kept;
    }
  }
  // Each group is about one piece of the file, unless its lines are very long.
  const { first, all } = await peek(
    from(groups, stated ?? 1),
    (read) => read.length > 3 || read.flat().length >= SAMPLE_LINES,
  );
  const sample = first.flat().slice(0, SAMPLE_LINES);
  if (stated && sample[0]?.at !== stated)
    throw badTable(source, `"header" is ${stated}, but ${unit} ${stated} holds no names`);
  const header = stated ? sample[0] : guessHeader(source, sample, unit);
  const titles = stated ? unread : sample.filter(({ at }) => at < (header?.at ?? 0));
  return { unit, header, titles, body: from(all, (header?.at ?? 0) + 1) };
}
