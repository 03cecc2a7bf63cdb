// The full-text index, which all workflows and scripts share.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { InputError } from '@stepwell/language';
import * as store from '@stepwell/store';
import { passagesOf, storable, summaryOf, termsOf } from './search-text.ts';

const MAX_QUERY_LENGTH = 1000;
const PASSAGES_AT_ONCE = 25;

type Label = string | null;

interface Indexed {
  readonly id: string;
  readonly text: string;
  readonly title?: Label;
  readonly uri?: Label;
  readonly contentType?: Label;
  readonly sourceName?: Label;
}

/** Adds a document, or replaces the one with its id. */
export function indexDocument(
  database: store.Db,
  { id, text, title, uri, contentType, sourceName }: Indexed,
): Promise<void> {
  const label = (given?: Label): Label => (given ? storable(given) : null);
  return database.transaction().execute(async (db) => {
    const labels = { uri: label(uri), content_type: label(contentType), source_name: label(sourceName) };
    await store.resetSearchDocument(db, { id, title: label(title) ?? id, ...labels });
    const batch: store.Passage[] = [];
    for (const passage of passagesOf(title ?? '', text)) {
      if (batch.push(passage) < PASSAGES_AT_ONCE) continue;
      await store.addPassages(db, id, batch.splice(0));
      // The embedded database works on this very thread.
      await nextTurn();
    }
    await store.addPassages(db, id, batch);
  });
}

export async function search(db: store.Db, text: string, page: { scope?: Label; limit: number; offset: number }) {
  if (text.trim() === '') throw new InputError('the text to search for is blank');
  if (text.length > MAX_QUERY_LENGTH) throw new InputError('the text to search for is over 1,000 characters');
  const began = performance.now();
  const terms = [...new Set(termsOf(text))];
  const { total, hits } = await store.searchDocuments(db, terms, { ...page, scope: page.scope ?? null });
  const items = hits.map((hit) => ({
    id: hit.id,
    title: hit.title,
    summary: summaryOf(hit.passage ?? '', terms),
    uri: hit.uri ?? undefined,
    score: hit.score,
    contentType: hit.content_type ?? undefined,
    sourceName: hit.source_name ?? undefined,
  }));
  return { items, totalCount: total, elapsedMs: Math.round(performance.now() - began) };
}
