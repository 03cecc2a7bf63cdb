// Rows as the user's own code reads and makes them.
import { decode, encode, fromPlain, holdsMask, rowsOf, type Value, ValueError } from '@stepwell/expressions';
import { parseExact } from '@stepwell/sdk/json';
import type { ActionContext } from '../action.ts';
import { invalidArguments } from '../errors.ts';
import { createRows, readLines } from '../rows/store.ts';
import { type ToFile, withFiles } from '../rows/with-files.ts';
import { withoutSeals } from '../secrets/unseal.ts';

export type Sequence = AsyncIterable<unknown> | Iterable<unknown>;

/** A generator or another iterator, or an async iterable. The pieces of a stream of bytes or text are no rows. */
export function isSequence(result: unknown): result is Sequence {
  if (typeof result !== 'object' || result === null) return false;
  if (result instanceof ReadableStream || Reflect.get(result, 'readableObjectMode') === false) return false;
  return (
    Symbol.asyncIterator in result || (Symbol.iterator in result && typeof Reflect.get(result, 'next') === 'function')
  );
}

/** Leaving it early, as a cancel or a refused row does, runs a generator's `finally`. `explain` gets what `source` throws. */
export function storeSequence(
  source: Sequence,
  explain: (error: unknown) => Error,
  context: ActionContext,
): Promise<Value> {
  async function* values(): AsyncGenerator<unknown> {
    try {
      for await (const value of source) {
        context.signal.throwIfAborted();
        yield value;
      }
      context.signal.throwIfAborted();
    } catch (error) {
      throw explain(error);
    }
  }
  let count = 0;
  const convert = (value: unknown, toFile: ToFile): Value => {
    count += 1;
    if (value instanceof Uint8Array || value instanceof ArrayBuffer)
      throw new ValueError(
        'a stream of bytes cannot be stored as rows; make a file of it with files.create, or put each piece in an object',
      );
    try {
      return fromPlain(value, toFile);
    } catch (error) {
      throw error instanceof ValueError ? new ValueError(`in row ${count}, ${error.message}`, error.code) : error;
    }
  };
  return createRows(withFiles(values(), convert, context), context);
}

/** The tag of a masked secret stays out of the user's code, as it does in arguments. */
export const parseUnsealed = (json: string, { secrets }: ActionContext): unknown =>
  parseExact(
    holdsMask(json) ? encode(withoutSeals(new Map([['value', decode(json)]]), secrets).get('value') ?? null) : json,
  );

/** A list is taken too, so that one action serves both. */
export async function* userRows(given: unknown, context: ActionContext): AsyncGenerator<unknown> {
  if (Array.isArray(given)) return yield* given;
  const handle = rowsOf(fromPlain(given));
  if (!handle) throw invalidArguments('that value is neither rows nor a list');
  for await (const lines of readLines(handle, context)) for (const line of lines) yield parseUnsealed(line, context);
}
