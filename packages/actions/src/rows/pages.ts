// The pages that a step has fetched so far. Each has a small file that names its rows and the file of the page before it,
// so a run holds one handle however many there are. All of them are in the attempts' results, which keeps them from being pruned.
import type { FileHandle, RowsHandle, ValueMap } from '@stepwell/expressions';
import { type FileContext, toFile } from '../files/files.ts';
import { readLines, storeLines } from './store.ts';

export interface StoredPage {
  readonly rows: RowsHandle;
  /** What no other page of the step may share with it. */
  readonly mark?: string;
  readonly previous?: FileHandle;
}

export async function storePage(page: StoredPage, { files, signal }: FileContext): Promise<ValueMap> {
  return toFile(await files.write([Buffer.from(JSON.stringify(page))], signal), { name: 'page.json' });
}

/** This page and those before it, from the first. */
export async function pagesUpTo(last: StoredPage, { files, signal }: FileContext): Promise<StoredPage[]> {
  const pages = [last];
  for (let file = last.previous; file; file = pages.at(-1)?.previous)
    pages.push(JSON.parse(String((await files.readAll([file], signal))[0])));
  return pages.reverse();
}

export function joinPages(pages: readonly StoredPage[], context: FileContext): Promise<ValueMap> {
  async function* lines(): AsyncGenerator<string[]> {
    for (const { rows } of pages) if (rows.length > 0) yield* readLines(rows, context);
  }
  return storeLines(lines(), context);
}
