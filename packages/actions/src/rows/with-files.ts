import { sizeOf, type Value } from '@stepwell/expressions';
import { type FileContext, PendingFiles } from '../files/files.ts';

/** Rows that have files wait until they come to this much, so that the files are stored many at a time. */
const WAITING_BYTES = 1024 * 1024;
/** About what a file's handle takes. */
export const HANDLE_BYTES = 180;

export type ToFile = (bytes: Uint8Array, name?: string) => Value;

/** Converts each element of `source` to a row, and gives it once the files that `convert` has made for it are stored. */
export async function* withFiles<T>(
  source: AsyncIterable<T>,
  convert: (element: T, toFile: ToFile) => Value,
  context: FileContext,
): AsyncGenerator<Value> {
  let [files, waiting, bytes] = [new PendingFiles(), [] as Value[], 0];
  const toFile: ToFile = (content, name = '') => {
    bytes += content.length + HANDLE_BYTES;
    return files.add(content, { name });
  };
  for await (const element of source) {
    const row = convert(element, toFile);
    if (bytes === 0) {
      yield row;
      continue;
    }
    waiting.push(row);
    bytes += sizeOf(row, WAITING_BYTES);
    if (bytes < WAITING_BYTES) continue;
    await files.store(context);
    yield* waiting;
    [files, waiting, bytes] = [new PendingFiles(), [], 0];
  }
  await files.store(context);
  yield* waiting;
}
