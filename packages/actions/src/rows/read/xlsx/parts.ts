// A workbook is a zip archive of XML parts. They are read as streams, and checked against their CRC.
import { Readable } from 'node:stream';
import { crc32 } from 'node:zlib';
import { checkLimit, formatCount } from '@stepwell/expressions';
import { SaxesParser } from 'saxes';
import yauzl from 'yauzl';
import { decoderFor } from '../../../files/charset.ts';
import { checkFileSize } from '../../../files/files.ts';
import { takeTurn } from '../../../turns.ts';
import type { Seekable } from '../seekable.ts';
import { badTable, PIECE_BYTES, type Source } from '../source.ts';

/** Deflate can shrink bytes 1,032 times. A sheet, whose cells all say where they are, comes nowhere near this. */
const BOMB_RATIO = 400;
const MOST_PARTS = 65_535;

export type Attributes = Readonly<Record<string, string | undefined>>;

/** The names of elements come without their prefix. */
export interface Visitor {
  open?(name: string, attributes: Attributes): void;
  text?(text: string): void;
  close?(name: string): void;
}

export interface Parts {
  /** Pauses after each piece, so that the caller can pass on what the visitor has gathered. */
  stream(part: string, visitor: Visitor): AsyncIterable<void>;
  /** For a part whose content stays in memory. */
  visit(part: string, visitor: Visitor): Promise<void>;
}

class RangeReader extends yauzl.RandomAccessReader {
  constructor(private readonly file: Seekable) {
    super();
  }

  override _readStreamForRange(start: number, end: number): Readable {
    const { file } = this;
    async function* pieces(): AsyncGenerator<Buffer> {
      for (let at = start; at < Math.min(end, file.size); at += PIECE_BYTES)
        yield file.read(at, Math.min(at + PIECE_BYTES, end));
    }
    return Readable.from(pieces(), { objectMode: false });
  }
}

const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

export async function openParts(source: Source, file: Seekable): Promise<Parts> {
  const { limits, signal } = source.context;
  const zip = await yauzl.fromRandomAccessReaderPromise(new RangeReader(file), file.size, { autoClose: false });
  if (zip.entryCount > MOST_PARTS) throw new Error(`it has ${formatCount(zip.entryCount)} parts`);
  const entries = new Map<string, yauzl.Entry>();
  for await (const entry of zip.eachEntry()) entries.set(entry.fileName.toLowerCase(), entry);

  /** Its stated size can be trusted, since yauzl fails a part that gives more. */
  const find = (part: string): yauzl.Entry => {
    const entry = entries.get(part.toLowerCase());
    if (!entry) throw new Error(`it lacks ${part}`);
    const { compressedSize, uncompressedSize: size } = entry;
    checkFileSize(limits, size, `its part ${part}`);
    if (size > limits.valueBytes && size > compressedSize * BOMB_RATIO)
      throw badTable(
        source,
        `its part ${part} unpacks from ${formatCount(compressedSize)} bytes to ${formatCount(size)}, as only a zip bomb does`,
      );
    return entry;
  };

  async function* stream(part: string, { open, text, close }: Visitor): AsyncGenerator<void> {
    const entry = find(part);
    const parser = new SaxesParser();
    let [checksum, held] = [0, 0];
    if (open) parser.on('opentag', ({ name, attributes }) => open(localName(name), attributes));
    if (text) for (const event of ['text', 'cdata'] as const) parser.on(event, text);
    parser.on('closetag', ({ name }) => {
      held = 0;
      close?.(localName(name));
    });
    let decoder: ReturnType<typeof decoderFor> | undefined;
    for await (const piece of await zip.openReadStreamPromise(entry)) {
      checksum = crc32(piece, checksum);
      held += piece.length;
      decoder ??= decoderFor(piece, undefined);
      parser.write(decoder.decode(piece, { stream: true }));
      checkLimit(limits, 'valueBytes', held, `one element of ${part} so far`);
      yield;
      await takeTurn();
      signal.throwIfAborted();
    }
    if (checksum !== entry.crc32) throw new Error(`${part} does not match its checksum`);
    parser.close();
  }

  async function visit(part: string, visitor: Visitor): Promise<void> {
    checkLimit(limits, 'variablesBytes', find(part).uncompressedSize, `its part ${part}, which must fit in memory,`);
    for await (const _ of stream(part, visitor));
  }
  return { stream, visit };
}
