import { bigint, boolean, bytea, defaulted, integer, type Row, text, timestamp, uuid } from './columns.ts';

/** Some bytes, stored once however many files have them. */
const BLOB = { id: uuid, sha256: text, size: bigint };
export type BlobRow = Row<typeof BLOB>;

export const BLOB_TABLES = {
  /** `was_used` says that a run has referred to the blob since it was last stored, so no upload still waits for its run. */
  blobs: { ...BLOB, stored_at: defaulted(timestamp), was_used: defaulted(boolean) },
  blob_drafts: { id: uuid, written_at: defaulted(timestamp) },
  blob_chunks: { blob: uuid, number: integer, bytes: bytea },
  blob_parts: { holder: uuid, part: uuid },
  blob_uses: { run: uuid, blob: uuid, at: defaulted(timestamp) },
};
