import type { Value } from '@stepwell/expressions';
import { z } from 'zod';
import type { ArgumentsOf } from '../../action.ts';
import { path } from '../../files/actions.ts';
import { flag, line, means, optional, texts } from '../../schemas.ts';
import { delimiter, oneOf } from '../formats.ts';
import { rows } from '../store.ts';

export const WRITE_FORMATS = ['csv', 'tsv', 'jsonl', 'xlsx'] as const;

export const WRITE_SHAPE = {
  rows: means('What to write', z.union([rows, z.array(z.custom<Value>())]).describe('rows or a list')),
  to: means('Where to write, as for `file.write`. Without it, the result is a file', optional(path)),
  name: means("The file's name, where there is no `to`. Default: `rows`, with the format's ending", optional(line)),
  format: means('Default: the one that `to` or `name` says, or else csv', optional(oneOf(WRITE_FORMATS))),
  columns: means('For CSV and xlsx. The columns to write, in order. Default: all that any row has', optional(texts)),
  overwrite: means('Whether to replace a file that has other content. Default: true', optional(flag)),
  delimiter: means('For CSV. Default: a comma', optional(delimiter)),
  bom: means(
    'For CSV. Whether to start with a byte-order mark, by which Excel knows UTF-8. Default: false',
    optional(flag),
  ),
  escapeFormulas: means("For CSV. Whether to write `=1+1` as `'=1+1`. Default: true", optional(flag)),
  sheet: means('For xlsx. The name of the sheet. Default: `Sheet1`', optional(line)),
};
export type WriteArguments = ArgumentsOf<typeof WRITE_SHAPE>;
