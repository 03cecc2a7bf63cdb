// Which line names the columns. A line is passed over as a title, or taken for the header, only where the lines around it
// leave little doubt: a wrong guess would lose a row.
import { isNumber, type Value } from '@stepwell/expressions';
import { isEmpty, type Line, type Table } from './lines.ts';
import { badTable, peek, quoted, type Source } from './source.ts';

const SAMPLE_LINES = 50;

/** A number, a date or an email address, which a column's name seldom is. */
const DATA = /^(?:[-+]?\d[\d.,:/TZ+ -]{0,40}|[^\s@]{1,64}@[^\s@.]{1,64}\.\S{1,200})$/;
const isData = (cell: Value = null): boolean => (typeof cell === 'string' ? DATA.test(cell.trim()) : isNumber(cell));
const isYear = (cell: Value = null): boolean => /^(19|20)\d\d(-\d\d)?$/.test(String(cell));
const filled = ({ cells }: Line): Value[] => cells.filter((cell) => !isEmpty(cell));
const isComment = (line: Line): boolean => /^# ./.test(String(line.cells[0]));

/** In how many columns this line has words, and the lines below have nothing but data. */
function contrasts({ cells }: Line, below: readonly Line[]): number {
  return cells.filter((cell, index) => {
    const column = below.map((line) => line.cells[index]).filter((one) => !isEmpty(one));
    return !isEmpty(cell) && !isData(cell) && column.length > 0 && column.every(isData);
  }).length;
}

/** Whether an empty line follows. A cell may hold line breaks. */
function isApart(line: Line, next: Line, unit: Table['unit']): boolean {
  const breaks = unit === 'line' ? line.cells.join('').split('\n').length - 1 : 0;
  return next.at > line.at + 1 + breaks;
}

function guessHeader(source: Source, sample: readonly Line[], unit: Table['unit']): Line | undefined {
  const [top] = sample;
  if (!top) return undefined;
  // A title has one cell, above a table that has more.
  const titles = Math.max(
    0,
    sample.findIndex((line) => filled(line).length > 1 && !isComment(line)),
  );
  const [header, ...below] = sample.slice(titles) as [Line, ...Line[]];
  const [above, next] = [sample.slice(0, titles), below[0]];
  const typed = [...(source.args.columns?.keys() ?? [])];
  const names = header.cells.map((cell) => String(cell).trim());
  const isNamed = typed.length > 0 && typed.every((name) => names.includes(name));
  const isOverData = contrasts(header, below) > 0;
  const either = (other: Line): Error => {
    const [one, two] = [top, other].map((line) => `${unit} ${line.at} (${quoted(filled(line).join(', '))})`);
    return badTable(source, `the header could be ${one} or ${two}; give its number as "header"`);
  };

  const lastTitle = above.at(-1);
  if (lastTitle && !isNamed) {
    const isSetOff = isApart(lastTitle, header, unit) || above.every(isComment);
    const isTitle = isOverData || (isSetOff && header.cells.every((cell) => !isData(cell) || isYear(cell)));
    if (!isTitle || above.some((line) => /^\d+$/.test(String(filled(line)[0])))) throw either(header);
  }
  if (
    next &&
    !isNamed &&
    !isOverData &&
    !next.cells.some((cell) => /\d|^(n\/?a|nan|null|none)$/i.test(String(cell ?? '')) && cell !== null)
  ) {
    if (contrasts(next, below.slice(1)) > (isApart(header, next, unit) ? 0 : 1)) throw either(next);
  }
  const likeData = header.cells.find((cell, index) => {
    const under = next?.cells[index];
    if (!isData(cell) || (isYear(cell) && !isYear(under))) return false;
    return !next || isData(under) || isApart(header, next, unit);
  });
  if (likeData !== undefined && !isNamed && !isOverData) {
    const remedy = `give the header's number as "header", or set that to false and give "names"`;
    throw badTable(
      source,
      `${unit} ${header.at} has ${quoted(likeData)}, so it may be data and not the header; ${remedy}`,
    );
  }
  if (lastTitle)
    source.context.log(
      `${source.name}: the header is ${unit} ${header.at}, below the title ${quoted(filled(top)[0])}`,
      'note',
    );
  return header;
}

/** `groups` has the lines that are not empty. */
export async function findHeader(source: Source, groups: AsyncIterable<Line[]>, unit: Table['unit']): Promise<Table> {
  const { header: stated } = source.args;
  if (stated === false) return { unit, body: groups };
  async function* from(all: AsyncIterable<Line[]>, first: number): AsyncGenerator<Line[]> {
    for await (const lines of all) {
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
  return { unit, header, body: from(all, (header?.at ?? 0) + 1) };
}
