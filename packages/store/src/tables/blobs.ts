import type { Generated } from 'kysely';

/** Some bytes, stored once however many files have them. */
export interface BlobRow {
  id: string;
  sha256: string;
  size: number;
}

export interface BlobUse {
  run: string;
  blob: string;
}

export interface BlobTables {
  /** `was_used` says that a run has named it since it was last stored, so that nobody is still about to. */
  'stepwell.blobs': BlobRow & { stored_at: Generated<Date>; was_used: Generated<boolean> };
  'stepwell.blob_drafts': { id: string; written_at: Generated<Date> };
  'stepwell.blob_chunks': { blob: string; number: number; bytes: Buffer };
  'stepwell.blob_uses': BlobUse & { at: Generated<Date> };
}
