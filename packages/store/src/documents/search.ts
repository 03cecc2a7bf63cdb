import { sql } from 'kysely';
import type { Db, SearchDocument } from '../tables/index.ts';

export interface Passage {
  readonly number: number;
  readonly text: string;
  /** What is indexed of the text. */
  readonly words: string;
}

export interface SearchHit extends SearchDocument {
  score: number;
  /** The passage of the text that matches best, or else its first. */
  passage: string | null;
}

/** Adds a document or replaces it, without passages. Call it inside a transaction. */
export async function resetSearchDocument(db: Db, document: SearchDocument): Promise<void> {
  const { id, title, uri, content_type, source_name } = document;
  const facts = { title, uri, content_type, source_name };
  const insert = db.insertInto('stepwell.search_documents').values({ id, ...facts });
  await insert.onConflict((conflict) => conflict.column('id').doUpdateSet(facts)).execute();
  await db.deleteFrom('stepwell.search_passages').where('document', '=', id).execute();
}

export async function addPassages(db: Db, id: string, passages: readonly Passage[]): Promise<void> {
  await sql`
    insert into stepwell.search_passages
    select ${id}, number, text,
      setweight(to_tsvector('stepwell.words', words), (case number when 0 then 'A' else 'D' end)::"char")
    from json_to_recordset(${JSON.stringify(passages)}::json) as given (number integer, text text, words text)`.execute(
    db,
  );
}

export async function deleteSearchDocument(db: Db, id: string): Promise<boolean> {
  return (await db.deleteFrom('stepwell.search_documents').where('id', '=', id).returning('id').execute()).length > 0;
}

/**
 * The documents that have every term, in whichever passages, best first. English stop words count only where the terms
 * are nothing else. A term is plain text, and one of several words is a phrase.
 */
export async function searchDocuments(
  db: Db,
  terms: readonly string[],
  { scope, limit, offset }: { scope: string | null; limit: number; offset: number },
): Promise<{ total: number; hits: SearchHit[] }> {
  const { rows } = await sql<SearchHit & { total: number }>`
    with given as (
      select phraseto_tsquery('stepwell.words', term) as query, length(to_tsvector('english', term)) > 0 as is_telling
      from unnest(${terms}::text[]) as term
    ), terms as (
      select row_number() over () as term, query from given
      where numnode(query) > 0 and is_telling = (select bool_or(is_telling) from given)
    ), matches as (
      select document, number, term, ts_rank(words, query) as rank
      from terms join stepwell.search_passages on words @@ query
    ), found as (
      select documents.*, score from (
        select document, sum(rank)::float8 as score from (
          select document, max(rank) * (1 + ln(count(*)) / 4) as rank from matches group by document, term
        ) as by_term group by document having count(*) = (select count(*) from terms)
      ) as scored join stepwell.search_documents as documents on id = document
      where ${scope}::text is null or source_name = ${scope}
    ), page as (
      select * from found order by score desc, id limit ${limit} offset ${offset}
    ), best as (
      select distinct on (document) document, number from matches
      where number > 0 and document in (select id from page)
      group by document, number order by document, sum(rank) desc, number
    )
    select total, page.*,
      (select text from stepwell.search_passages where document = page.id and number = coalesce(best.number, 1)) as passage
    from (select count(*)::integer as total from found) as counted
      left join page on true left join best on best.document = page.id
    order by score desc, id`.execute(db);
  return { total: rows[0]?.total ?? 0, hits: rows.filter(({ id }) => id !== null) };
}
