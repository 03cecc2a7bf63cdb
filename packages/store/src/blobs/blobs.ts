// Each of these is one statement that is safe to repeat, so a file of any size holds no connection between its chunks.

import { sql } from 'kysely';
import { anyOf, withinPattern } from '../sql/conditions.ts';
import type { BlobRow, Db } from '../tables/index.ts';

const CHUNKS_DELETED_AT_ONCE = 64;

const KEEP_STORED = sql`on conflict (sha256) do update set stored_at = now(), was_used = false`;

export async function addDraftChunk(db: Db, id: string, number: number, bytes: Buffer): Promise<void> {
  await sql`
    with draft as (insert into stepwell.blob_drafts values (${id}) on conflict (id) do update set written_at = now())
    insert into stepwell.blob_chunks values (${id}, ${number}, ${bytes}) on conflict do nothing`.execute(db);
}

/** Gives the id that these bytes are stored under. Where that is another one, the draft is left to discard. */
export async function finishDraft(db: Db, { id, sha256, size }: BlobRow): Promise<string> {
  const { rows } = await sql<{ id: string }>`
    with stored as (insert into stepwell.blobs values (${id}, ${sha256}, ${size}) ${KEEP_STORED} returning id),
      finished as (delete from stepwell.blob_drafts where id = ${id} and id in (select id from stored))
    select id from stored`.execute(db);
  return (rows[0] as { id: string }).id;
}

export async function discardDraft(db: Db, id: string): Promise<void> {
  const some = sql`
    delete from stepwell.blob_chunks where blob = ${id} and exists (select from stepwell.blob_drafts where id = ${id})
      and number in (select number from stepwell.blob_chunks where blob = ${id} limit ${CHUNKS_DELETED_AT_ONCE})`;
  while (Number((await some.execute(db)).numAffectedRows) > 0);
  await db.deleteFrom('stepwell.blob_drafts').where('id', '=', id).execute();
}

/** Stores blobs of one chunk each, which must all differ, and gives the ids that they have. The order prevents deadlocks. */
export async function addSmallBlobs(
  db: Db,
  blobs: readonly (BlobRow & { bytes: Buffer })[],
): Promise<Pick<BlobRow, 'id' | 'sha256'>[]> {
  const column = (name: keyof BlobRow) => blobs.map((blob) => blob[name]);
  // One parameter of bytes goes as it is, where an array of them would go as hexadecimal text.
  const { rows } = await sql<Pick<BlobRow, 'id' | 'sha256'>>`
    with given as (
      select *, sum(size) over (order by place) - size as start
      from unnest(${column('id')}::uuid[], ${column('sha256')}::text[], ${column('size')}::integer[])
        with ordinality as one (id, sha256, size, place)
    ), stored as (
      insert into stepwell.blobs select id, sha256, size from given order by sha256 ${KEEP_STORED} returning id, sha256
    ), chunks as (
      insert into stepwell.blob_chunks
      select id, 0, substr(${Buffer.concat(blobs.map(({ bytes }) => bytes))}::bytea, start::integer + 1, size)
      from given join stored using (id) on conflict do nothing
    )
    select * from stored`.execute(db);
  return rows;
}

export function findBlob(db: Db, by: 'id' | 'sha256', name: string): Promise<BlobRow | undefined> {
  return db.selectFrom('stepwell.blobs').select(['id', 'sha256', 'size']).where(by, '=', name).executeTakeFirst();
}

/** Whether a run of these workflows has had the blob, or rows that refer to it. */
export async function isBlobWithin(db: Db, id: string, within: string): Promise<boolean> {
  const { rows } = await sql`
    with recursive holders (id) as (select ${id}::uuid union select holder from stepwell.blob_parts join holders on part = id)
    select from holders join stepwell.blob_uses on blob = holders.id join stepwell.runs on key = run
    where ${withinPattern(within)} limit 1`.execute(db);
  return rows.length > 0;
}

/** That chunk of each of these blobs, with the blob's true size. */
export function readChunks(db: Db, ids: readonly string[], number: number): Promise<(BlobRow & { bytes: Buffer })[]> {
  return db
    .selectFrom('stepwell.blobs')
    .innerJoin('stepwell.blob_chunks', 'blob', 'id')
    .select(['id', 'sha256', 'size', 'bytes'])
    .where('id', '=', anyOf(ids))
    .where('number', '=', number)
    .execute();
}

export async function addBlobParts(db: Db, holder: string, parts: readonly string[]): Promise<void> {
  await sql`insert into stepwell.blob_parts select ${holder}, unnest(${parts}::uuid[]) on conflict do nothing`.execute(
    db,
  );
}
