import { z } from 'zod';
import type { ArgumentsOf } from '../../action.ts';
import { path } from '../../files/actions.ts';
import { file } from '../../files/files.ts';
import { flag, line, mapWith, means, optional, text } from '../../schemas.ts';
import { delimiter, FORMATS, type Format, MOST_COLUMNS, oneOf } from '../formats.ts';

export const READ_FORMATS = Object.keys(FORMATS) as Format[];

const type = oneOf(['string', 'integer', 'number', 'boolean', 'date', 'json']);
const column = mapWith({
  type,
  decimal: z.enum(['.', ',']).optional(),
  thousands: z.enum(['.', ',', ' ', "'"]).optional(),
  order: z.enum(['dmy', 'mdy', 'ymd']).optional(),
}).refine(({ decimal = '.', thousands }) => decimal !== thousands);
export type Column = z.output<typeof column>;

const columns = z
  .map(z.string(), z.union([type.transform((one): Column => ({ type: one })), column]))
  .describe(`a map from a column's name to ${type.description}, or to {type, decimal, thousands, order}`);

const place = z.string().refine((key) => /^[1-9]\d*$/.test(key) && Number(key) <= MOST_COLUMNS);
const name = text.pipe(z.string().min(1));
const names = z
  .union([z.array(name).min(1), z.map(place, name)])
  .describe("a list of names, or a map from a column's number to its name");

const count = z.int().min(0).max(1000).describe('a whole number up to 1000');

export const READ_SHAPE = {
  from: means(
    'What to read. A path is as for `file.read`',
    z.union([file, path]).describe(`a file, or ${path.description}`),
  ),
  format: means('Default: the one that its name or media type says', optional(oneOf(READ_FORMATS))),
  columns: means('The types of columns. Default: CSV cells are text', optional(columns)),
  header: means(
    'The line that names the columns, or `false` if none does. Default: the first below any title',
    optional(z.union([z.int().min(1), z.literal(false)]).describe('a line number, or false')),
  ),
  names: means("Names for the columns, in place of the header's", optional(names)),
  skip: means('How many rows right below the header are not data', optional(count)),
  footer: means('How many rows at the end are not data', optional(count)),
  repeatedHeader: means(
    'Whether to `skip` or `keep` later lines that are the same as the header',
    optional(oneOf(['skip', 'keep'])),
  ),
  secondTable: means(
    'Whether to `skip` a second table and all below it, or to `keep` its lines as rows of the first',
    optional(oneOf(['skip', 'keep'])),
  ),
  charset: means('Default: the one that a byte-order mark or the media type names, or else UTF-8', optional(line)),
  delimiter: means(
    'For CSV. Default: the comma, semicolon, tab or bar that the first lines agree on',
    optional(delimiter),
  ),
  quotes: means('For CSV. With `false`, a quotation mark is a character like any other', optional(flag)),
  ragged: means('For CSV. With `true`, a row may be short, and its missing cells are null', optional(flag)),
  escapeFormulas: means("For CSV. Whether `'=1+1` stands for `=1+1`. Default: true", optional(flag)),
  sheet: means('For xlsx. The name of a sheet. Default: the only one that holds a table', optional(line)),
  merged: means(
    'For xlsx. Whether a merged cell gives its value to `each` of its cells, or to the `first`',
    optional(oneOf(['each', 'first'])),
  ),
};
export type ReadArguments = ArgumentsOf<typeof READ_SHAPE>;
