// Files as the user's own code reads and makes them.
import { Readable, Transform } from 'node:stream';
import { type FileHandle, fileOf, fromPlain, toPlain } from '@stepwell/expressions';
import type { ActionContext } from '../action.ts';
import { invalidArguments } from '../errors.ts';
import { createFile, type Naming, readWhole } from '../files/files.ts';

type Source = string | Uint8Array | ArrayBuffer | Blob | AsyncIterable<Uint8Array | string>;

const refuse = (message: string): never => {
  throw invalidArguments(message);
};

const handleOf = (given: unknown): FileHandle => fileOf(fromPlain(given)) ?? refuse('that value is not a file');

function piecesOf(source: Source): Iterable<unknown> | AsyncIterable<unknown> {
  if (typeof source === 'string' || source instanceof Uint8Array) return [source];
  if (source instanceof ArrayBuffer) return [new Uint8Array(source)];
  if (source instanceof Blob) return source.stream() as unknown as AsyncIterable<Uint8Array>;
  return Symbol.iterator in Object(source) || Symbol.asyncIterator in Object(source) ? source : [source];
}

async function* bytesOf(source: Source): AsyncGenerator<Uint8Array> {
  const { encodeText } = await import('../files/charset.ts');
  for await (const piece of piecesOf(source)) {
    if (typeof piece === 'string') yield encodeText(piece, 'the text of a file');
    else
      yield piece instanceof Uint8Array
        ? piece
        : refuse('a file is made from text, bytes, a Blob or a stream of bytes');
  }
}

/** An error that nobody listens to would end the worker, so it goes to `fail`, also from the streams that this one leads to. */
function guard<T>(stream: T, fail: (error: unknown) => void): T {
  if (!(stream instanceof Readable)) return stream;
  stream.on('error', (error) => stream.listenerCount('error') === 1 && fail(error));
  const [pipe, compose] = [stream.pipe.bind(stream), stream.compose.bind(stream)];
  return Object.assign(stream, {
    // Any other end of a pipe, such as the worker's own output, may outlive the attempt.
    pipe: (...args: Parameters<typeof pipe>) =>
      args[0] instanceof Transform ? guard(pipe(...args), fail) : pipe(...args),
    compose(...args: Parameters<typeof compose>) {
      const composed = guard(compose(...args), fail);
      if (composed instanceof Readable) composed.read(0);
      return composed;
    },
  });
}

export function userFiles(context: ActionContext, fail: (error: unknown) => void): object {
  return {
    stream: (file: unknown): Readable =>
      guard(Readable.from(context.files.read(handleOf(file), context.signal), { objectMode: false }), fail),
    async bytes(given: unknown): Promise<Buffer | undefined> {
      const file = handleOf(given);
      return (await readWhole([file], `read whole, the file ${file.name}`, context))[0];
    },
    async text(file: unknown, charset?: string): Promise<string> {
      return (await import('../files/text.ts')).readText({ file: handleOf(file), charset }, context);
    },
    async create(source: Source, { name, type }: Partial<Naming> = {}): Promise<unknown> {
      // An early error is thrown by the first read. What `compose` gives listens to its parts only once it is read.
      if (source instanceof Readable) source.on('error', () => {}).read(0);
      const own = source instanceof Blob ? (source as Blob & { name?: string }) : undefined;
      const naming = { name: String(name ?? own?.name ?? ''), type: type ?? (own?.type || undefined) };
      return toPlain(await createFile(bytesOf(source), naming, context));
    },
  };
}
