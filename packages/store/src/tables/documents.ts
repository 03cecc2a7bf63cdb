import { column, integer, json, nullable, type Row, text, timestamp } from './columns.ts';

/** A value in the installation's store. */
const DOCUMENT = { collection: text, key: text, created_at: timestamp, updated_at: timestamp, data: json };
export type DocumentRow = Row<typeof DOCUMENT>;

const SEARCH_DOCUMENT = {
  id: text,
  title: text,
  uri: nullable(text),
  content_type: nullable(text),
  source_name: nullable(text),
};
export type SearchDocument = Row<typeof SEARCH_DOCUMENT>;

export const DOCUMENT_TABLES = {
  documents: DOCUMENT,
  search_documents: SEARCH_DOCUMENT,
  search_passages: { document: text, number: integer, text, words: column<string>('tsvector') },
};
