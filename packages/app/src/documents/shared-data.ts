import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Engine } from '@stepwell/engine';
import { InputError } from '@stepwell/language';
import * as store from '@stepwell/store';
import { jsonWith } from '../json.ts';
import { NotFound } from '../not-found.ts';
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

interface SearchResult {
  readonly items: readonly (Omit<Indexed, 'text'> & { summary: string; score: number })[];
  readonly totalCount: number;
  readonly elapsedMs: number;
}

/** The store and the search index, which all workflows and scripts share. */
export class SharedData {
  constructor(private readonly engine: Engine) {}

  async collections(): Promise<{ name: string; count: number }[]> {
    return (await store.listCollections(this.engine.db)).map(({ collection, count }) => ({ name: collection, count }));
  }

  documents(collection: string, after: string, limit: number): Promise<store.DocumentPreview[]> {
    return store.previewDocuments(this.engine.db, collection, after, limit);
  }

  /** Its data is passed on as it was stored. */
  async documentJson(address: store.DocumentKey): Promise<string> {
    const row = await store.findDocument(this.engine.db, address);
    if (!row) throw new NotFound(`There is no document "${address.key}" in "${address.collection}".`);
    return jsonWith({ key: row.key, createdAt: row.created_at, updatedAt: row.updated_at }, { data: row.data });
  }

  /** Adds a document, or replaces the one with its id. */
  index({ id, text, title, uri, contentType, sourceName }: Indexed): Promise<void> {
    const label = (given?: Label): Label => (given ? storable(given) : null);
    return this.engine.db.transaction().execute(async (db) => {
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

  unindex(id: string): Promise<boolean> {
    return store.deleteSearchDocument(this.engine.db, id);
  }

  async search(text: string, page: { scope?: Label; limit: number; offset: number }): Promise<SearchResult> {
    if (text.trim() === '') throw new InputError('the text to search for is blank');
    if (text.length > MAX_QUERY_LENGTH) throw new InputError('the text to search for is over 1,000 characters');
    const began = performance.now();
    const terms = [...new Set(termsOf(text))];
    const { total, hits } = await store.searchDocuments(this.engine.db, terms, { ...page, scope: page.scope ?? null });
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
}
