// Turns the lines of a CSV file or a sheet into rows: maps from the columns' names to the cells.
import { formatCount, type ValueMap } from '@stepwell/expressions';
import { invalidArguments } from '../../errors.ts';
import { MOST_COLUMNS } from '../formats.ts';
import { dataLines } from './body.ts';
import { checkNamed } from './columns.ts';
import { isEmpty, type Line, type Table } from './line.ts';
import { badTable, type Found, quoted, type Source } from './source.ts';

/** A column without a name has empty text. */
function namesOf(source: Source, { header, unit }: Table): string[] {
  const given = source.args.names;
  if (!given && source.args.header === false)
    throw invalidArguments('"header" is false, so "names" must name the columns');
  const names = Array.isArray(given) ? given : (header?.cells ?? []).map((cell) => String(cell ?? '').trim());
  if (given instanceof Map) for (const [place, name] of given) names[Number(place) - 1] = name;
  if (names.length > MOST_COLUMNS) throw badTable(source, `it has more than ${formatCount(MOST_COLUMNS)} columns`);
  const places = new Map<string, number>();
  return Array.from(names, (name = '', index) => {
    const earlier = name && places.get(name);
    places.set(name, index + 1);
    if (!earlier) return name;
    const fault = `columns ${earlier} and ${index + 1}${header ? ` of ${unit} ${header.at}` : ''} are both named ${quoted(name)}`;
    throw badTable(source, `${fault}; rename one with "names", as in {${index + 1}: other}`);
  });
}

export async function* toRows(source: Source, table: Table): AsyncGenerator<Found[]> {
  const { header, unit } = table;
  const names = namesOf(source, table);
  if (names.length > 0) checkNamed(source, names.filter(Boolean));
  const width = names.findLastIndex(Boolean) + 1;
  const mayBeShort = unit === 'row' || source.args.ragged;
  const orHeader = header ? `. If ${unit} ${header.at} is not the header, give the right number as "header"` : '';
  const counted = ({ at, cells }: Line): string =>
    `line ${at} has ${cells.length} cell${cells.length === 1 ? '' : 's'}, and ${header ? 'the header' : '"names"'} has ${width}`;

  const unnamed = (line: Line, index: number): Error => {
    const remedy = `name the column with "names", as in {${index + 1}: other}`;
    if (unit === 'line' && index >= names.length)
      return badTable(
        source,
        `${counted(line)}; put a cell that holds the delimiter in quotes, or ${remedy}, and set "ragged" to true${orHeader}`,
      );
    const fault = `column ${index + 1} has no name, but holds ${quoted(line.cells[index])} in ${unit} ${line.at}`;
    return badTable(source, `${fault}; ${remedy}${orHeader}`);
  };
  const toRow = (line: Line): Found => {
    const { at, cells } = line;
    if (cells.length < width && !mayBeShort) {
      const remedy = 'set "ragged" to true to read missing cells as null, or leave last lines out with "footer"';
      throw badTable(source, `${counted(line)}; ${remedy}${orHeader}`);
    }
    const value: ValueMap = new Map();
    for (let index = 0; index < width || index < cells.length; index += 1) {
      const name = names[index];
      if (name) value.set(name, cells[index] ?? null);
      else if (!isEmpty(cells[index])) throw unnamed(line, index);
    }
    return { at, value };
  };
  for await (const lines of dataLines(source, table)) yield lines.map(toRow);
}
