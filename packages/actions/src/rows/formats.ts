import { z } from 'zod';
import { invalidArguments } from '../errors.ts';

/** Each format's endings, and its media type. */
export const FORMATS = {
  csv: { ending: /\.csv$/i, type: 'text/csv' },
  tsv: { ending: /\.(tsv|tab)$/i, type: 'text/tab-separated-values' },
  jsonl: { ending: /\.(jsonl|ndjson)$/i, type: 'application/x-ndjson' },
  json: { ending: /\.json$/i, type: 'application/json' },
  xlsx: { ending: /\.xlsx$/i, type: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet' },
  parquet: { ending: /\.parquet$/i, type: 'application/vnd.apache.parquet' },
} as const;
export type Format = keyof typeof FORMATS;

/** The size of a sheet in Excel. No table is read or written with more columns. */
export const [SHEET_ROWS, MOST_COLUMNS] = [1_048_576, 16_384];

export const listed = (words: readonly string[]): string =>
  words.length > 1 ? `${words.slice(0, -1).join(', ')} or ${words.at(-1)}` : words.join('');

export function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  return z.enum(words).describe(listed(words));
}

export const delimiter = z
  .string()
  .regex(/^[^"\r\n\ufeff]{1,4}$/)
  .describe('a character such as ";" or "\\t"');

/** The format that a file's name says, or else its media type. */
export function formatOf<Known extends Format>(known: readonly Known[], name: string, type?: string): Known {
  const format = known.find((one) => FORMATS[one].ending.test(name)) ?? known.find((one) => FORMATS[one].type === type);
  if (format) return format;
  throw invalidArguments(`the name ${name} does not say which format is meant; "format" can be ${listed(known)}`);
}

/** Refuses an argument that would have no effect. `uses` has the formats of those that are not for all. */
export function checkFit(args: object, format: Format, uses: Readonly<Record<string, readonly Format[]>>): void {
  for (const [name, value] of Object.entries(args)) {
    const formats = uses[name];
    if (value !== undefined && formats && !formats.includes(format))
      throw invalidArguments(`"${name}" is for ${listed(formats)}, and this file is ${format}`);
  }
}
