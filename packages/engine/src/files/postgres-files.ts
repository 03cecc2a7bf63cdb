import { createHash, randomUUID } from 'node:crypto';
import { type Bytes, type Content, type FileStore, notStored } from '@stepwell/actions';
import * as store from '@stepwell/store';
import type { Log } from '../log.ts';
import { persist, warnUnlessAway } from '../waiting.ts';

const CHUNK_BYTES = 512 * 1024;
const BLOBS_AT_ONCE = 1000;
/** However many steps move files, they leave the pool's other connections to checkpoints and heartbeats. */
const LANES = 2;

async function* inChunks(bytes: Bytes): AsyncGenerator<Buffer> {
  let [pieces, size] = [[] as Uint8Array[], 0];
  for await (const given of bytes) {
    for (let at = 0; at < given.length; ) {
      // A copy, since a source may use its buffer again.
      const piece = Buffer.from(given.subarray(at, at + CHUNK_BYTES - size));
      pieces.push(piece);
      [at, size] = [at + piece.length, size + piece.length];
      if (size < CHUNK_BYTES) continue;
      yield Buffer.concat(pieces);
      [pieces, size] = [[], 0];
    }
  }
  if (size > 0) yield Buffer.concat(pieces);
}

/** Groups of up to one chunk's size, or of one larger content. */
function inBatches<One extends { size: number }>(all: Iterable<One>): One[][] {
  const batches: One[][] = [];
  let room = -1;
  for (const one of all) {
    if (one.size > room || batches.at(-1)?.length === BLOBS_AT_ONCE) {
      batches.push([]);
      room = CHUNK_BYTES;
    }
    batches.at(-1)?.push(one);
    room -= one.size;
  }
  return batches;
}

const isContent = (row: store.BlobRow | undefined, { sha256, size }: Content): boolean =>
  row?.sha256 === sha256 && row.size === size;

/** Keeps files in Postgres, in chunks. While the database is away, it waits. */
export class PostgresFiles implements FileStore {
  readonly #lanes: Promise<unknown>[] = new Array(LANES).fill(Promise.resolve());
  #turn = 0;

  constructor(
    private readonly db: store.Db,
    private readonly log: Log,
  ) {}

  async write(bytes: Bytes, signal: AbortSignal): Promise<Content> {
    const [draft, hash] = [randomUUID(), createHash('sha256')];
    let [size, count, id] = [0, 0, ''];
    try {
      for await (const chunk of inChunks(bytes)) {
        if (count === 0 && chunk.length < CHUNK_BYTES) return (await this.writeAll([chunk], signal))[0] as Content;
        hash.update(chunk);
        size += chunk.length;
        const number = count++;
        await this.#ask(signal, (db) => store.addDraftChunk(db, draft, number, chunk));
      }
      if (count === 0) return (await this.writeAll([Buffer.alloc(0)], signal))[0] as Content;
      const sha256 = hash.digest('hex');
      id = await this.#ask(signal, (db) => store.finishDraft(db, { id: draft, sha256, size }));
      return { id, sha256, size };
    } finally {
      // What is not discarded now is pruned later.
      if (count > 0 && id !== draft)
        await store.discardDraft(this.db, draft).catch(warnUnlessAway(this.log, 'Discarding an unfinished file'));
    }
  }

  async writeAll(contents: readonly Uint8Array[], signal: AbortSignal): Promise<Content[]> {
    const blobs = contents.map((bytes) => ({
      id: randomUUID() as string,
      sha256: createHash('sha256').update(bytes).digest('hex'),
      size: bytes.length,
      bytes: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
    }));
    const ids = new Map<string, string>();
    for (const batch of inBatches(new Map(blobs.map((blob) => [blob.sha256, blob])).values())) {
      const large = batch.find(({ size }) => size > CHUNK_BYTES);
      const stored = large
        ? [await this.write([large.bytes], signal)]
        : await this.#ask(signal, (db) => store.addSmallBlobs(db, batch));
      for (const { sha256, id } of stored) ids.set(sha256, id);
    }
    return blobs.map(({ sha256, size }) => ({ id: ids.get(sha256) as string, sha256, size }));
  }

  async *read(content: Content, signal: AbortSignal, from = 0): AsyncIterable<Buffer> {
    const first = Math.floor(from / CHUNK_BYTES);
    for (let number = first; number === first || number * CHUNK_BYTES < content.size; number += 1) {
      const [row] = await this.#ask(signal, (db) => store.readChunks(db, [content.id], number));
      if (!row || !isContent(row, content)) throw notStored(content);
      yield number === first ? row.bytes.subarray(from % CHUNK_BYTES) : row.bytes;
    }
  }

  hold(holder: Content, ids: readonly string[], signal: AbortSignal): Promise<void> {
    return this.#ask(signal, (db) => store.addBlobParts(db, holder.id, ids));
  }

  async readAll(contents: readonly Content[], signal: AbortSignal): Promise<Buffer[]> {
    const all: Buffer[] = [];
    for (const batch of inBatches(contents)) {
      const large = batch.find(({ size }) => size > CHUNK_BYTES);
      if (large) {
        const chunks = [];
        for await (const chunk of this.read(large, signal)) chunks.push(chunk);
        all.push(Buffer.concat(chunks));
        continue;
      }
      const ids = batch.map(({ id }) => id);
      const rows = new Map((await this.#ask(signal, (db) => store.readChunks(db, ids, 0))).map((row) => [row.id, row]));
      for (const content of batch) {
        const row = rows.get(content.id);
        if (!row || !isContent(row, content)) throw notStored(content);
        all.push(row.bytes);
      }
    }
    return all;
  }

  #ask<T>(signal: AbortSignal, statement: (db: store.Db) => Promise<T>): Promise<T> {
    const lane = this.#turn++ % LANES;
    const answer = (this.#lanes[lane] as Promise<unknown>).then(() => {
      signal.throwIfAborted();
      return persist(this.log, signal, () => statement(this.db));
    });
    this.#lanes[lane] = answer.then(
      () => {},
      () => {},
    );
    return answer;
  }
}
