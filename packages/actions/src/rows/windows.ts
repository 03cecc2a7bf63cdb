import type { RowsHandle } from '@stepwell/expressions';
import { LRUCache } from 'lru-cache';
import type { FileStore } from '../files/store.ts';
import { LINE_END, wrongLength } from './store.ts';

const WINDOW_BYTES = 512 * 1024;
const HELD_BYTES = 128 * 1024 * 1024;
/** A window that its reader has passed goes soon, so memory follows the number of readers and not that of rows. */
const IDLE_MS = 3000;

const nameOf = ({ id, sha256 }: RowsHandle, offset: number): string =>
  `${Math.floor(offset / WINDOW_BYTES)} ${id} ${sha256}`;

/** The parts of stored rows that checkpoints are reading. A window holds the whole of each row that begins in it. */
export class RowWindows {
  readonly #windows = new LRUCache<string, Buffer>({
    maxSize: HELD_BYTES,
    // The cache would not take a window that is larger than itself.
    sizeCalculation: ({ length }) => Math.min(length + 1, HELD_BYTES),
    ttl: IDLE_MS,
    updateAgeOnGet: true,
    allowStale: true,
    noDeleteOnStaleGet: true,
  });
  #latest: (RowsHandle & { readonly number: number; readonly window: Buffer })[] = [];
  readonly #loading = new Map<string, Promise<void>>();

  constructor(
    private readonly files: FileStore,
    private readonly closing: AbortSignal,
  ) {}

  /** As `World.readRow`. It begins to load what is missing, and from the middle of a window on, the next one. */
  read(rows: RowsHandle, offset: number): { json: string; next: number } | undefined {
    const window = this.#find(rows, offset);
    const [start, half] = [offset % WINDOW_BYTES, WINDOW_BYTES / 2];
    const end = window?.indexOf(LINE_END, start) ?? -1;
    const ahead = end < 0 ? offset : start < half && end >= half && offset - start + (window as Buffer).length;
    // The run asks for a row that it cannot do without, and hears then why that cannot be loaded.
    if (ahead !== false && ahead < rows.size) this.load(rows, ahead).catch(() => {});
    return window && end >= 0
      ? { json: window.toString('utf8', start, end), next: offset - start + end + 1 }
      : undefined;
  }

  /** A fan-out takes turns between its rows and its keys, and naming a window costs more than reading a row. */
  #find(rows: RowsHandle, offset: number): Buffer | undefined {
    const number = Math.floor(offset / WINDOW_BYTES);
    const known = this.#latest.find((one) => one.number === number && one.id === rows.id && one.sha256 === rows.sha256);
    if (known) return known.window;
    const window = this.#windows.get(nameOf(rows, offset));
    if (window) this.#latest = [{ ...rows, number, window }, ...this.#latest.slice(0, 1)];
    return window;
  }

  async load(rows: RowsHandle, offset: number): Promise<void> {
    if (offset >= rows.size) throw wrongLength(rows);
    const name = nameOf(rows, offset);
    if (!this.#windows.get(name)) {
      const loading =
        this.#loading.get(name) ?? this.#fetch(rows, offset, name).finally(() => this.#loading.delete(name));
      this.#loading.set(name, loading);
      await loading;
    }
    if (this.#windows.get(name)?.includes(LINE_END, offset % WINDOW_BYTES) === false) throw wrongLength(rows);
  }

  async #fetch(rows: RowsHandle, offset: number, name: string): Promise<void> {
    const pieces: Buffer[] = [];
    let size = 0;
    for await (const piece of this.files.read(rows, this.closing, offset - (offset % WINDOW_BYTES))) {
      const end = piece.indexOf(LINE_END, Math.max(WINDOW_BYTES - 1 - size, 0));
      pieces.push(end < 0 ? piece : piece.subarray(0, end + 1));
      size += piece.length;
      if (end >= 0) break;
    }
    this.#windows.purgeStale();
    this.#windows.set(name, Buffer.concat(pieces));
  }
}
