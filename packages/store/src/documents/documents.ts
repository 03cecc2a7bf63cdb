import { sql } from 'kysely';
import { COUNT } from '../sql/conditions.ts';
import type { Db, DocumentRow, Json } from '../tables/index.ts';

export type DocumentKey = Pick<DocumentRow, 'collection' | 'key'>;

export function findDocument(db: Db, { collection, key }: DocumentKey): Promise<DocumentRow | undefined> {
  const all = db.selectFrom('stepwell.documents').selectAll();
  return all.where('collection', '=', collection).where('key', '=', key).executeTakeFirst();
}

export interface DocumentPage {
  readonly limit: number;
  readonly offset?: number;
  readonly sort?: 'key' | 'created_at' | 'updated_at';
  readonly order?: 'asc' | 'desc';
}

function selectPage(db: Db, collection: string, { limit, offset = 0, sort = 'key', order = 'asc' }: DocumentPage) {
  const all = db.selectFrom('stepwell.documents').selectAll().where('collection', '=', collection);
  return all.orderBy(sort, order).orderBy('key', order).limit(limit).offset(offset);
}

export function listDocuments(db: Db, collection: string, page: DocumentPage): Promise<DocumentRow[]> {
  return selectPage(db, collection, page).execute();
}

/** The bytes of the keys and data that `listDocuments` would give. */
export async function weighDocuments(db: Db, collection: string, page: DocumentPage): Promise<number> {
  const total = sql<number | null>`sum(octet_length(key) + octet_length(data::text))`.as('bytes');
  const documents = db.selectFrom(selectPage(db, collection, page).as('page'));
  return (await documents.select(total).executeTakeFirstOrThrow()).bytes ?? 0;
}

const SCAN = { rows: 200, bytes: 4 * 1024 * 1024 };

/** A whole collection by key, with only a few documents in memory at a time. */
export async function* scanDocuments(db: Db, collection: string): AsyncGenerator<DocumentRow> {
  for (let after: string | undefined = ''; after !== undefined; ) {
    const { rows }: { rows: DocumentRow[] } = await sql<DocumentRow>`
      select collection, key, created_at, updated_at, data from (
        select *, sum(pg_column_size(data)) over (order by key) - pg_column_size(data) as before
        from stepwell.documents where collection = ${collection} and key > ${after} order by key limit ${SCAN.rows}
      ) as next where before < ${SCAN.bytes} order by key`.execute(db);
    yield* rows;
    after = rows.at(-1)?.key;
  }
}

export interface DocumentPreview {
  key: string;
  createdAt: Date;
  updatedAt: Date;
  bytes: number;
  preview: string;
}

export async function previewDocuments(
  db: Db,
  collection: string,
  after: string,
  limit: number,
): Promise<DocumentPreview[]> {
  const page = db.selectFrom('stepwell.documents').where('collection', '=', collection).where('key', '>', after);
  return page
    .select(['key', 'created_at as createdAt', 'updated_at as updatedAt'])
    .select([sql<number>`octet_length(data::text)`.as('bytes'), sql<string>`left(data::text, 200)`.as('preview')])
    .orderBy('key')
    .limit(limit)
    .execute();
}

export async function countDocuments(db: Db, collection: string): Promise<number> {
  const counted = db.selectFrom('stepwell.documents').select(COUNT);
  return (await counted.where('collection', '=', collection).executeTakeFirstOrThrow()).count;
}

/** A collection exists for as long as it has a document. */
export function listCollections(db: Db): Promise<{ collection: string; count: number }[]> {
  const counted = db.selectFrom('stepwell.documents').select(['collection', COUNT]);
  return counted.groupBy('collection').orderBy('collection').execute();
}

export async function clearCollection(db: Db, collection: string): Promise<void> {
  await db.deleteFrom('stepwell.documents').where('collection', '=', collection).execute();
}

export const documentLock = ({ collection, key }: DocumentKey): string => JSON.stringify(['document', collection, key]);

// Whoever calls these holds the document's lock.

export async function putDocument(db: Db, { collection, key }: DocumentKey, data: Json, now: Date): Promise<void> {
  await db
    .insertInto('stepwell.documents')
    .values({ collection, key, data, created_at: now, updated_at: now })
    .onConflict((conflict) =>
      conflict
        .columns(['collection', 'key'])
        .doUpdateSet(({ ref }) => ({ data: ref('excluded.data'), updated_at: now })),
    )
    .execute();
}

export async function deleteDocument(db: Db, { collection, key }: DocumentKey): Promise<void> {
  await db.deleteFrom('stepwell.documents').where('collection', '=', collection).where('key', '=', key).execute();
}
