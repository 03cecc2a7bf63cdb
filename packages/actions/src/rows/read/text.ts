import { nameLimit } from '@stepwell/expressions';
import { type ActionError, permanentError } from '../../errors.ts';
import { decoderFor } from '../../files/charset.ts';
import { badTable, type Source } from './source.ts';

/** Counts `char` in a part of the text. */
export function countIn(text: string, char: string, from = 0, to = text.length): number {
  let count = 0;
  for (let at = text.indexOf(char, from); at >= 0 && at < to; at = text.indexOf(char, at + 1)) count += 1;
  return count;
}

/** The file's text, in pieces. No byte is replaced: one that is not valid in the charset is refused. */
export async function* readText({ name, start, bytes, args }: Source): AsyncGenerator<string> {
  const decoder = decoderFor(start, args.charset);
  const notText = (line: number, example: string): ActionError =>
    permanentError(
      'invalid_text',
      `${name}: line ${line} is not valid text in ${decoder.encoding}; name its charset with "charset", such as ${example}`,
    );
  if (decoder.encoding === 'utf-8' && start.subarray(0, 2).includes(0)) throw notText(1, 'utf-16le');
  let line = 1;
  const decode = (piece?: Buffer): string => {
    try {
      return decoder.decode(piece, { stream: piece !== undefined });
    } catch {
      // The decoder does not say where. A later piece may start in the middle of a character.
      const loose = decoderFor(start, args.charset, false).decode(piece);
      const fault = (line > 1 ? loose.replace(/^\ufffd+/, '') : loose).indexOf('\ufffd');
      throw notText(line + countIn(loose, '\n', 0, fault), 'windows-1252 or shift_jis');
    }
  };
  for await (const piece of bytes) {
    const text = decode(piece);
    line += countIn(text, '\n');
    yield text;
  }
  yield decode();
}

/** Bounds what is held of a row whose end has not come yet. A character takes at least one byte. */
export function checkRowLength(source: Source, length: number, line: number, hint = ''): void {
  const { limits } = source.context;
  if (length <= limits.valueBytes) return;
  throw badTable(source, `the row that starts on line ${line} goes on past ${nameLimit(limits, 'valueBytes')}${hint}`);
}

/** Empty lines make no rows, so no other limit would stop a small gzip that holds billions of them. */
export function checkEmptyLines(source: Source, count: number): void {
  const { limits } = source.context;
  if (count > limits.rowCount) throw badTable(source, `it has more empty lines than ${nameLimit(limits, 'rowCount')}`);
}
